/* Your own OpenCL C: a function that fuses with the operations around it, and a whole kernel.
 *
 *     cc custom.c -o custom $(pkg-config --cflags --libs cltensor)
 *
 * Draws the Mandelbrot set, and counts the points of each row that belong to it. */
#include <cltensor.h>
#include <stdio.h>

#define ROWS 17
#define COLUMNS 64

static const char escape_code[] = "{\n"
                                  "    T x = 0, y = 0;\n"
                                  "    int steps = 0;\n"
                                  "    for (; steps < limit && x * x + y * y <= 4; steps++) {\n"
                                  "        T next = x * x - y * y + re;\n"
                                  "        y = 2 * x * y + im;\n"
                                  "        x = next;\n"
                                  "    }\n"
                                  "    return steps;\n"
                                  "}\n";

/* A work-group for each row. */
static const char draw_source[] =
    "kernel void draw(global uchar *picture, global int *inside, global const int *steps, int limit,\n"
    "                 local int *count)\n"
    "{\n"
    "    size_t at = get_global_id(1) * get_global_size(0) + get_global_id(0);\n"
    "    picture[at] = steps[at] == limit ? '#' : steps[at] > 5 ? '.' : ' ';\n"
    "    if (get_local_id(0) == 0) *count = 0;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    if (steps[at] == limit) atomic_inc(count);\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    if (get_local_id(0) == 0) inside[get_group_id(1)] = *count;\n"
    "}\n";

int main(void)
{
    clt_scope *s = clt_open(NULL);
    clt_function *escape = clt_define_function(s, "int escape(T re, T im, int limit)", escape_code);
    clt_kernel *draw = clt_define_kernel(s, draw_source, "draw");

    /* One kernel makes the coordinates, broadcasts them and calls the function. */
    clt_tensor *re = clt_arange(s, CLT_F32, -2.25, 0.75, 3.0 / COLUMNS);
    clt_tensor *im = clt_expand_dims(s, clt_arange(s, CLT_F32, -1, 1.125, 0.125), CLT_DIMS(1));
    clt_tensor *steps = clt_apply(s, escape, 3, (clt_tensor *[]){re, im, clt_int(s, 100)});

    clt_tensor *picture = clt_empty(s, CLT_U8, CLT_DIMS(ROWS, COLUMNS));
    clt_tensor *inside = clt_empty(s, CLT_I32, CLT_DIMS(ROWS));
    clt_launch(s, draw, CLT_DIMS(COLUMNS, ROWS), CLT_DIMS(COLUMNS, 1), 5,
               (clt_argument[]){clt_arg_out(picture), clt_arg_out(inside), clt_arg_in(steps),
                                clt_arg_int(100), clt_arg_local(sizeof(int32_t))});

    char text[ROWS][COLUMNS];
    int32_t counts[ROWS];
    clt_read(s, picture, text, sizeof text);
    clt_status status = clt_read(s, inside, counts, sizeof counts);
    for (int row = 0; row < ROWS && status == CLT_OK; row++)
        printf("%.*s %2d\n", COLUMNS, text[row], counts[row]);
    if (status != CLT_OK)
        fprintf(stderr, "%s\n", clt_error_message(s));

    clt_function_release(escape);
    clt_kernel_release(draw);
    clt_close(s);
    return status != CLT_OK;
}
