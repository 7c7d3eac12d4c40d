/* The cltensor tool: picks the command. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "tool.h"

static const struct command {
    const char *name, *usage, *purpose;
    int fewest, most; /* arguments */
    int (*run)(int count, char **arguments);
} commands[] = {
    {"devices", "", "List and try the OpenCL devices, and say what is wrong", 0, 0, run_devices},
    {"check", "[--limit S] [FAMILY...]", "Test all kernels against the host, and write a report", 0, INT_MAX,
     run_check},
    {"tune", "[PARAMETER...]", "Find and save the parameters that suit the device", 0, INT_MAX, run_tune},
    {"warm", "[DEVICE]", "Compile the kernels that let new code start at once", 0, 1, run_warm},
    {"bench", "[SIDE]", "Measure GB/s on SIDE x SIDE floats, beside a plain copy", 0, 1, run_bench},
    {"cache", "[path|size|list|clear]", "Describe or empty the cache of compiled kernels", 0, 1, run_cache},
    {"show", "FILE [NAME]", "List the tensors of a file, or print one", 1, 2, run_show},
};

int print_escaped(FILE *stream, const char *text)
{
    int columns = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at < ' ' || *at == 0x7f) {
            columns += fprintf(stream, "\\x%02x", *at);
        } else if (at[0] == 0xc0 && at[1] == 0x80) { /* U+0000 in metadata */
            columns += fprintf(stream, "\\x00");
            at++;
        } else {
            fputc(*at, stream);
            columns += (*at & 0xc0) != 0x80;
        }
    }
    return columns;
}

void print_indented(const char *text, int indent)
{
    for (const char *at = text; at == text || *at;) {
        char line[1024];
        int length = (int)strcspn(at, "\n");
        snprintf(line, sizeof line, "%.*s", length, at);
        printf("%*s", at == text ? 0 : indent, "");
        print_escaped(stdout, line);
        putchar('\n');
        if (!at[length])
            break;
        at += length + 1;
    }
}

bool is_cpu(const clt_device *device)
{
    return strcmp(clt_device_text(device, CLT_DEVICE_KIND), "cpu") == 0;
}

double seconds(void)
{
    return (double)nanoseconds(CLOCK_MONOTONIC) / SECOND;
}

int complain(int status, const char *format, ...)
{
    char message[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fflush(stdout);
    fputs("cltensor: ", stderr);
    for (char *rest = message; rest;) {
        print_escaped(stderr, strsep(&rest, "\n"));
        fputc('\n', stderr);
    }
    return status;
}

int finish(clt_scope *s)
{
    int status = clt_error(s) == CLT_OK ? EXIT_SUCCESS : complain(EXIT_FAILURE, "%s", clt_error_message(s));
    clt_close(s);
    return status;
}

struct size_text size_text(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes;
    int unit = 0;
    for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    struct size_text size;
    snprintf(size.text, sizeof size.text, "%.*f %s", unit > 0, amount, units[unit]);
    return size;
}

static int help(void)
{
    puts("Usage: cltensor COMMAND\n");
    for (int i = 0; i < COUNT_OF(commands); i++)
        printf("  %s %-*s %s\n", commands[i].name, 29 - (int)strlen(commands[i].name), commands[i].usage,
               commands[i].purpose);
    puts("  --help, --version\n\n"
         "CLTENSOR_DEVICE picks the device: gpu, cpu, an index, or part of a name. See cltensor(1).");
    return EXIT_SUCCESS;
}

static int dispatch(int count, char **arguments)
{
    if (count == 0)
        return complain(EXIT_USAGE, "name a command; cltensor --help lists them");
    for (int i = 0; i < count; i++)
        if (strcmp(arguments[i], "--help") == 0 || strcmp(arguments[i], "-h") == 0)
            return help();
    if (strcmp(arguments[0], "--version") == 0) {
        printf("cltensor %s\n", clt_version());
        return EXIT_SUCCESS;
    }
    for (const struct command *command = commands; command < commands + COUNT_OF(commands); command++) {
        if (strcmp(arguments[0], command->name) != 0)
            continue;
        if (count - 1 < command->fewest || count - 1 > command->most)
            return complain(EXIT_USAGE, "usage: cltensor %s %s", command->name, command->usage);
        return command->run(count - 1, arguments + 1);
    }
    return complain(EXIT_USAGE, "there is no command \"%s\"; cltensor --help lists them", arguments[0]);
}

int main(int argc, char **argv)
{
    int status = dispatch(argc - 1, argv + 1);
    return fflush(stdout) == 0 && !ferror(stdout) ? status
                                                  : complain(EXIT_FAILURE, "cannot write the output");
}
