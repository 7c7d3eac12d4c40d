/* cltensor show: lists a file's tensors, or prints one. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tool.h"

static void print_cell(const char *text, int width)
{
    int columns = print_escaped(stdout, text);
    printf("%*s ", columns < width ? width - columns : 0, "");
}

static void describe(const clt_file *file, int index)
{
    if (clt_file_format_of(file) != CLT_FILE_NPY)
        print_cell(clt_file_name(file, index), 40);
    print_cell(clt_file_dtype_name(file, index), 10);
    clt_dims shape = clt_file_shape(file, index);
    putchar('(');
    for (int axis = 0; axis < shape.count; axis++)
        printf("%s%" PRId64, axis ? ", " : "", shape.at[axis]);
    printf("%s)%s\n", shape.count == 1 ? "," : "",
           clt_file_dtype(file, index) == CLT_AUTO ? "  unsupported" : "");
}

static void list(const clt_file *file)
{
    for (const char *const *pair = clt_file_metadata(file); *pair; pair += 2) {
        fputs("# ", stdout);
        print_escaped(stdout, pair[0]);
        fputs(": ", stdout);
        print_escaped(stdout, pair[1]);
        putchar('\n');
    }
    for (int i = 0; i < clt_file_count(file); i++)
        describe(file, i);
}

/* The description comes first, since it needs no device. */
static int print_tensor(clt_file *file, const char *name)
{
    if (clt_file_find(file, name) >= 0)
        describe(file, clt_file_find(file, name));
    clt_scope *s = clt_open(NULL);
    clt_print(s, clt_file_load(s, file, name), stdout);
    return finish(s);
}

int run_show(int count, char **arguments)
{
    char message[4096];
    clt_file *file = clt_file_inspect(arguments[0], message, sizeof message);
    if (!file)
        return complain(EXIT_FAILURE, "%s", message);
    int status = EXIT_SUCCESS;
    if (count == 1 && clt_file_format_of(file) != CLT_FILE_NPY)
        list(file);
    else
        status = print_tensor(file, count == 2 ? arguments[1] : "");
    clt_file_close(file);
    return status;
}
