/* Scratch files, sample files and other programs. */
#include "harness.h"

#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct path scratch;

static struct path join(const char *directory, const char *name)
{
    struct path path;
    ck_assert_int_lt(snprintf(path.text, sizeof path.text, "%s/%s", directory, name), sizeof path.text);
    return path;
}

struct path scratch_path(const char *name)
{
    if (!scratch.text[0]) {
        const char *parent = getenv("TMPDIR");
        scratch = join(parent ? parent : "/tmp", "cltensor-test-XXXXXX");
        ck_assert_ptr_nonnull(mkdtemp(scratch.text));
    }
    return join(scratch.text, name);
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int kind UNUSED,
                        struct FTW *walk UNUSED)
{
    return remove(path);
}

void remove_scratch(void)
{
    if (scratch.text[0])
        nftw(scratch.text, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    scratch.text[0] = '\0';
}

bool shared_path(struct path *path, const char *name)
{
    *path = join(getenv("TEST_SHARED_DIR"), name);
    if (access(path->text, R_OK) == 0)
        return true;
    skip("there is no %s", path->text);
    return false;
}

struct path program_path(const char *name)
{
    return join(getenv("TEST_PROGRAM_DIR"), name);
}

void write_file(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "wb");
    ck_assert_msg(file, "cannot write %s", path);
    ck_assert_uint_eq(fwrite(data, 1, size, file), size);
    ck_assert_int_eq(fclose(file), 0);
}

char *read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    ck_assert_msg(file, "cannot read %s", path);
    struct stat status;
    ck_assert_int_eq(fstat(fileno(file), &status), 0);
    char *data = calloc((size_t)status.st_size + 1, 1);
    ck_assert_int_eq(fread(data, 1, (size_t)status.st_size, file), status.st_size);
    fclose(file);
    if (size)
        *size = (size_t)status.st_size;
    return data;
}

int run_program(const char *const *arguments, char **output)
{
    struct path log = scratch_path("program-output");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.text, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child;
    int failure = posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    ck_assert_msg(!failure, "cannot run %s", arguments[0]);

    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    *output = read_file(log.text, NULL);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
