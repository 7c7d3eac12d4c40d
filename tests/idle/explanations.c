/* Comparing what clt_explain lists with what the log says was launched. */
#include <string.h>

#include "costs.h"

static size_t line_length(const char *line)
{
    return strcspn(line, "\n") + 1;
}

static bool line_has(const char *line, const char *part)
{
    return memmem(line, line_length(line), part, strlen(part));
}

/* A generated kernel has the same line in both. A routine is listed once, and launches kernels from files. */
bool explains_launches(const char *explanation, const char *launches)
{
    int routines = 0;
    for (const char *line = explanation;; line += line_length(line)) {
        if (*line && strncmp(line, "kernel ", 7) != 0)
            continue;
        const char *kernel = *line ? strstr(line, ": ") + 2 : line;
        if (*line && (!line_has(kernel, "] over ") || line_has(kernel, "epilogue"))) {
            routines++;
            continue;
        }
        int from_files = 0;
        for (; *launches && line_has(launches, ".cl\n"); launches += line_length(launches))
            from_files++;
        if (from_files < routines || (from_files && !routines))
            return false;
        if (!*line)
            return !*launches;
        if (strncmp(kernel, launches, line_length(kernel)) != 0)
            return false;
        launches += line_length(launches);
        routines = 0;
    }
}
