/* Fuzzes einsum. An input is the subscripts, a NUL, a device, and for each operand a rank and its sizes. */
#include "fuzz.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define MOST_OPERANDS 34

void write_seeds(void)
{
    ADD_SEED("ij,jk->ik\0\0\2\2\3\2\3\4");
    ADD_SEED("...ii->...i\0\1\3\2\3\3");
    ADD_SEED("bij, bjk, k\0\2\3\1\6\7\3\2\7\6\1\6");
    ADD_SEED("aA...,...Z,->Z...a\0\0\3\2\3\4\2\1\0\0");
}

/* A letter's size is that of its longest axis, or 0 if one is empty. For subscripts with no "...". */
static void check_shape(const char *text, clt_tensor *const *operands, const clt_tensor *result)
{
    int64_t sizes[128] = {0};
    bool seen[128] = {false};
    int axis = 0;
    for (; *text != '-'; text++) {
        if (*text == ',') {
            REQUIRE(axis == clt_rank_of(*operands++));
            axis = 0;
        } else if (isalpha(*text)) {
            int64_t size = clt_length_of(*operands, axis++);
            if (!seen[(int)*text] || size != 1)
                sizes[(int)*text] = size;
            seen[(int)*text] = true;
        }
    }
    for (axis = 0; *text; text++)
        if (isalpha(*text))
            REQUIRE(seen[(int)*text] && clt_length_of(result, axis++) == sizes[(int)*text]);
    REQUIRE(axis == clt_rank_of(result));
}

void try_input(struct input *input)
{
    static const int64_t sizes[] = {0, 1, 2, 3, 4, 5, 16, 33, INT64_C(1) << 20, INT64_C(1) << 40};
    char *text = take_text(input, '\0');
    clt_scope *s = open_idle_scope(take_choice(input, DEVICE_COUNT), NULL);
    clt_tensor *operands[MOST_OPERANDS];
    int count = 0;
    while (input->size && count < MOST_OPERANDS) {
        clt_dims shape = {.count = take_choice(input, CLT_MAX_RANK + 1)};
        for (int axis = 0; axis < shape.count; axis++)
            shape.at[axis] = sizes[take_choice(input, COUNT_OF(sizes))];
        operands[count] = clt_random_uniform(s, 0, 0, CLT_F32, shape, 0, 1);
        count += check_outcome(s, operands[count]);
    }
    clt_tensor *result = clt_einsum(s, text, count, operands);
    if (check_outcome(s, result)) {
        if (strstr(text, "->") && !strchr(text, '.'))
            check_shape(text, operands, result);
        check_outcome(s, clt_eval(s, result) == CLT_OK);
    }
    close_idle_scope(s);
    free(text);
}
