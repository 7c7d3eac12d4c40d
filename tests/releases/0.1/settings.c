/* Each setting, given to clt_open and as a variable. */
#include <cltensor/opencl.h>
#include <ctype.h>
#include <unistd.h>

#include "../expect.h"

static bool as_variable;

/* Replaces the scope by one with that setting. */
static clt_status reopen(const char *name, const char *value)
{
    char text[100];
    clt_close(s);
    if (!as_variable) {
        snprintf(text, sizeof text, "%s=%s", name, value);
        return clt_error(s = clt_open(SETTINGS(text)));
    }
    snprintf(text, sizeof text, "CLTENSOR_%s", name);
    for (char *at = text; *at; at++)
        *at = (char)toupper(*at);
    char *before = getenv(text);
    before = before ? strdup(before) : NULL;
    setenv(text, value, 1);
    s = clt_open(NULL);
    before ? setenv(text, before, 1) : unsetenv(text);
    free(before);
    return clt_error(s);
}

static void values_are_accepted_and_others_refused(const clt_device *device)
{
    char index[20];
    snprintf(index, sizeof index, "%" PRIu64, clt_device_number(device, CLT_DEVICE_INDEX));
    const char *accepted[][8] = {
        {"device", index, clt_device_text(device, CLT_DEVICE_NAME), clt_device_text(device, CLT_DEVICE_KIND)},
        {"cache_size", "0", "4096", "64K", "64M", "1G", "1T", "1g"},
        {"memory_limit", "0", "1048576", "1024k", "64M", "1G", "1T", ""},
        {"fusion", "0", "1"},
        {"schedule", "cpu", "gpu"},
        {"matmul", "cpu", "gpu", "clblast", "reduction"},
        {"tf32", "0", "1"},
        {"log", "0", "1", "2"}};
    for (size_t row = 0; row < sizeof accepted / sizeof *accepted; row++) {
        for (int i = 1; i < 8 && accepted[row][i]; i++)
            holds(__LINE__, reopen(accepted[row][0], accepted[row][i]) == CLT_OK, accepted[row][0]);
        holds(__LINE__, reopen(accepted[row][0], "no such value") != CLT_OK, accepted[row][0]);
    }
    /* A device without tensor cores knows their names too. */
    HOLDS(reopen("matmul", "mma") != CLT_VALUE_ERROR && reopen("matmul", "wgmma") != CLT_VALUE_ERROR);
}

static uint64_t launches_of_two_sums(void)
{
    clt_tensor *x = FLOATS(1, 2);
    IS(clt_add(s, clt_add(s, x, x), x), "float32 2", 3, 6);
    return clt_counter(s, CLT_LAUNCHES);
}

static void count_line(void *count, const char *text)
{
    *(int *)count += *text != '\0';
}

static void values_have_their_effect(void)
{
    HOLDS(!reopen("fusion", "0") && launches_of_two_sums() == 2);
    int lines = 0;
    reopen("log", "1");
    clt_log_to(s, count_line, &lines);
    HOLDS(launches_of_two_sums() == 1 && lines > 0);

    /* K is 1,024, so the first fits and the second does not. */
    static float data[1 << 18];
    reopen("memory_limit", "1024K");
    HOLDS(clt_cl_export(s, vector(CLT_F32, 1 << 18, data), CLT_READ, NULL));
    reopen("memory_limit", "1023K");
    FAILS(clt_cl_export(s, vector(CLT_F32, 1 << 18, data), CLT_READ, NULL), CLT_MEMORY_ERROR);

    reopen("trace", "timeline.json");
    launches_of_two_sums();
    HOLDS(!reopen("cache_dir", "") && unlink("timeline.json") == 0);
}

int main(void)
{
    /* While it is open the others share its cl_context, which is slow to make. */
    clt_scope *first = clt_open(NULL);
    for (int way = 0; way < 2; way++) {
        as_variable = way;
        values_are_accepted_and_others_refused(clt_device_of(first));
        values_have_their_effect();
    }
    clt_close(first);
    return finish();
}
