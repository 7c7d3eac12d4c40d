/* cltensor cache: describes or empties the disk cache. It needs no device. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "cache/disk.h"
#include "tool.h"

/* A directory that is not there yet is an empty cache. */
static int status_after_failure(const char *directory)
{
    if (errno == ENOENT)
        return EXIT_SUCCESS;
    if (errno == EPERM)
        return complain(EXIT_FAILURE, "%s is not used: another user owns it or may write to it", directory);
    return complain(EXIT_FAILURE, "%s: %m", directory);
}

static int describe(const struct settings *settings, bool each_file)
{
    size_t count;
    struct disk_file *files = clt__disk_list(settings->cache_dir, DISK_OWN, &count);
    if (!files && status_after_failure(settings->cache_dir) != EXIT_SUCCESS)
        return EXIT_FAILURE;
    uint64_t total = 0;
    for (size_t i = 0; files && i < count; i++) {
        char used[32] = "";
        struct tm local;
        if (localtime_r(&files[i].used.tv_sec, &local))
            strftime(used, sizeof used, "%F %T", &local);
        if (each_file)
            printf("%s  %10s  %s\n", used, size_text(files[i].bytes).text, files[i].name);
        total += files[i].bytes;
    }
    if (!each_file)
        printf("%zu files, %s of %s\n", count, size_text(total).text, size_text(settings->cache_size).text);
    free(files);
    return EXIT_SUCCESS;
}

/* Unlike the user's own cache, this one is never created, so its absence is a mistake. */
static int describe_shipped(const char *directory)
{
    size_t count;
    struct disk_file *files = clt__disk_list(directory, DISK_SHIPPED, &count);
    if (!files)
        return errno == ENOENT ? complain(EXIT_FAILURE, "the shipped cache %s does not exist", directory)
                               : status_after_failure(directory);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += files[i].bytes;
    printf("shipped: %s, %zu files, %s\n", directory, count, size_text(total).text);
    free(files);
    return EXIT_SUCCESS;
}

static bool is(const char *action, const char *name)
{
    return action && strcmp(action, name) == 0;
}

static int act(const struct settings *settings, const char *action)
{
    if (action && !is(action, "path") && !is(action, "size") && !is(action, "list") && !is(action, "clear"))
        return complain(EXIT_USAGE, "cache takes path, size, list or clear, not \"%s\"", action);
    if (!settings->cache_dir)
        return complain(EXIT_FAILURE,
                        "there is no disk cache: CLTENSOR_CACHE_DIR is empty, or HOME is not set");
    if (is(action, "clear"))
        return clt__disk_clear(settings->cache_dir) ? EXIT_SUCCESS
                                                    : status_after_failure(settings->cache_dir);
    if (!action || is(action, "path"))
        puts(settings->cache_dir);
    return is(action, "path") ? EXIT_SUCCESS : describe(settings, is(action, "list"));
}

int run_cache(int count, char **arguments)
{
    struct settings settings;
    struct error error = {0};
    int status = clt__settings_parse(&settings, NULL, &error) ? act(&settings, count ? arguments[0] : NULL)
                                                              : complain(EXIT_FAILURE, "%s", error.message);
    if (!count && error.status == CLT_OK && settings.shipped_cache &&
        describe_shipped(settings.shipped_cache) != EXIT_SUCCESS)
        status = EXIT_FAILURE;
    clt__settings_free(&settings);
    return status;
}
