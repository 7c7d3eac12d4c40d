/* cltensor warm: fills the disk cache with the kernels that let new code start without the compiler. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "tool.h"

#define BAR_COLUMNS 40

static bool draw_bar(void *user, int done, int total)
{
    FILE *terminal = user;
    fputs("\r[", terminal);
    for (int column = 0; column < BAR_COLUMNS; column++)
        fputc(column < done * BAR_COLUMNS / total ? '#' : '.', terminal);
    fprintf(terminal, "] %3d%%", 100 * done / total);
    fflush(terminal);
    return true;
}

static void erase_bar(FILE *terminal)
{
    fprintf(terminal, "\r%*s\r", BAR_COLUMNS + 7, "");
}

int run_warm(int count, char **arguments)
{
    char *setting = NULL;
    if (count && asprintf(&setting, "device=%s", arguments[0]) < 0)
        return complain(EXIT_FAILURE, "out of memory");
    clt_scope *s = clt_open((const char *[]){setting, NULL});
    free(setting);

    bool draws = isatty(STDERR_FILENO);
    clt_warm(s, draws ? draw_bar : NULL, stderr);
    if (draws)
        erase_bar(stderr);
    if (clt_error(s) == CLT_OK) {
        print_escaped(stdout, clt_device_text(clt_device_of(s), CLT_DEVICE_NAME));
        printf(" is warm: %" PRIu64 " programs were compiled, and %" PRIu64 " were in the cache.\n",
               clt_counter(s, CLT_COMPILES), clt_counter(s, CLT_DISK_HITS));
    }
    return finish(s);
}
