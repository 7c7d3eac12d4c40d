/* The caches from end to end: processes that compute through a directory in every kind of trouble.
 * The suite runs itself as those processes. */
#include "harness.h"

#include <fcntl.h>
#include <glob.h>
#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "cache/disk.h"
#include "device/devices.h"
#include "device/queue.h"
#include "shim/shim.h"

#define CACHE (scratch_path("cache").text)
#define NOBODY 65534

/* ---- A process. Its exit status tells where its programs came from. */

enum outcome {
    LOADED = 1,
    COMPILED = 8,
    NOT_POSSIBLE = 100,
    WRONG,
    KILLED = 128 + SIGKILL
};

/* With this set, the linker's detour kills the process in the middle of a write, or after one. */
static int half_writes_left = -1;

// NOLINTBEGIN(bugprone-reserved-identifier)
__typeof__(clt__write_all) __real_clt__write_all, __wrap_clt__write_all;

bool __wrap_clt__write_all(int descriptor, const void *data, size_t size)
{
    for (size_t half = 0; half < 2; half++) {
        size_t start = half * (size / 2), end = half ? size : size / 2;
        if (!__real_clt__write_all(descriptor, (const char *)data + start, end - start))
            return false;
        if (half_writes_left > 0 && --half_writes_left == 0)
            raise(SIGKILL);
    }
    return true;
}
// NOLINTEND(bugprone-reserved-identifier)

/* One program each. */
static bool compute(clt_scope *s, bool second)
{
    clt_tensor *x = clt_from_host(s, CLT_I32, CLT_DIMS(3), (int32_t[]){1, 2, 3});
    int32_t got[3], expected[2][3] = {{-1, -2, -3}, {1, 4, 9}};
    clt_read(s, second ? clt_square(s, x) : clt_negative(s, x), got, sizeof got);
    return memcmp(got, expected[second], sizeof got) == 0 && clt_wait(s) == CLT_OK;
}

/* Without its capabilities, root too obeys the permissions of its files. */
static bool drop_privileges(void)
{
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
    return syscall(SYS_capset, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3, 0}, none) == 0;
}

/* A file system of one page, which only this process sees. The ledger fills it. */
static bool mount_tiny_disk(const char *path)
{
    return unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
           mount("tmpfs", path, "tmpfs", 0, "size=1,mode=700") == 0;
}

static size_t count_files(const char *directory)
{
    size_t count;
    free(clt__disk_list(directory, DISK_OWN, &count));
    return count;
}

static int play(const char *role)
{
    const char *cache = getenv("CLTENSOR_CACHE_DIR");
    bool full = strcmp(role, "full") == 0;
    if (!cache || (full && !mount_tiny_disk(cache)) || !drop_privileges())
        return NOT_POSSIBLE;
    if (strcmp(role, "homeless") == 0) {
        if (chdir(cache) != 0)
            return WRONG;
        unsetenv("HOME");
        unsetenv("XDG_CACHE_HOME");
        unsetenv("CLTENSOR_CACHE_DIR");
    }
    if (strncmp(role, "die ", 4) == 0)
        half_writes_left = (int)strtol(role + 4, NULL, 10);

    clt_scope *s = clt_open(NULL);
    if (clt_device_of(s) && strcmp(role, "upgraded") == 0)
        ((struct clt_device *)clt_device_of(s))->texts[CLT_DEVICE_DRIVER][0]++;
    bool right = compute(s, strcmp(role, "second") == 0);
    if (strcmp(role, "deleting") == 0)
        right = right && clt__disk_clear(cache) && rmdir(cache) == 0 && compute(s, true);
    int outcome = (int)(COMPILED * clt_counter(s, CLT_COMPILES) + LOADED * clt_counter(s, CLT_DISK_HITS));
    clt_close(s);
    return right && !(full && count_files(cache)) ? outcome : WRONG;
}

__attribute__((constructor)) static void take_role(void)
{
    const char *role = getenv("TEST_CACHE_ROLE");
    if (role)
        exit(play(role));
}

/* ---- Running them */

static pid_t start(const char *role, uint64_t limit)
{
    char directory[sizeof(struct path) + 32], size[64], part[64];
    snprintf(directory, sizeof directory, "CLTENSOR_CACHE_DIR=%s", CACHE);
    snprintf(size, sizeof size, "CLTENSOR_CACHE_SIZE=%llu", (unsigned long long)limit);
    snprintf(part, sizeof part, "TEST_CACHE_ROLE=%s", role);
    char *arguments[] = {"env", directory, size, part, realpath("/proc/self/exe", NULL), NULL};
    pid_t child;
    ck_assert_int_eq(posix_spawnp(&child, "env", NULL, NULL, arguments, environ), 0);
    free(arguments[4]);
    return child;
}

static int finish(pid_t child)
{
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static int run(const char *role)
{
    return finish(start(role, 1 << 30));
}

static struct disk_file only_file(void)
{
    size_t count;
    struct disk_file *files = clt__disk_list(CACHE, DISK_OWN, &count);
    ck_assert_uint_eq(count, 1);
    struct disk_file file = files[0];
    free(files);
    return file;
}

static struct path path_of(struct disk_file file)
{
    char name[sizeof file.name + 8];
    snprintf(name, sizeof name, "cache/%s", file.name);
    return scratch_path(name);
}

static void age_all_files(int seconds)
{
    glob_t found;
    ck_assert_int_eq(glob(scratch_path("cache/*").text, 0, NULL, &found), 0);
    struct timespec then = {time(NULL) - seconds, 0};
    for (size_t i = 0; i < found.gl_pathc; i++)
        ck_assert_int_eq(utimensat(AT_FDCWD, found.gl_pathv[i], (struct timespec[]){then, then}, 0), 0);
    globfree(&found);
}

/* Leaves one entry in the cache. False if the driver gives no binaries. */
static bool warm_up(void)
{
    ck_assert_int_eq(run("first"), COMPILED);
    if (count_files(CACHE) == 0)
        skip("the driver gives no binaries");
    return count_files(CACHE) > 0;
}

/* ---- The tests */

/* The status by which Automake knows a suite that is skipped. */
#define SKIPPED 77

/* Every test needs binaries. A child asks, since this process must not use OpenCL before it forks. */
__attribute__((constructor)) static void skip_without_binaries(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(has_binaries() ? EXIT_SUCCESS : SKIPPED);
    int status;
    if (waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == SKIPPED)
        exit(SKIPPED);
}

TEST(another_version_of_the_driver_has_entries_of_its_own)
{
    if (!warm_up())
        return;
    ck_assert_int_eq(run("upgraded"), COMPILED);
    ck_assert_uint_eq(count_files(CACHE), 2);
    ck_assert_int_eq(run("first"), LOADED);
}

TEST(sixteen_processes_share_a_cold_directory)
{
    if (!warm_up())
        return;
    ck_assert(clt__disk_clear(CACHE) && rmdir(CACHE) == 0);
    pid_t children[16];
    for (int i = 0; i < COUNT_OF(children); i++)
        children[i] = start("first", 1 << 30);
    for (int i = 0; i < COUNT_OF(children); i++) {
        int outcome = finish(children[i]);
        ck_assert_msg(outcome == COMPILED || outcome == LOADED, "a process ends with %d", outcome);
    }
    ck_assert(!only_file().temporary);
    ck_assert_int_eq(run("first"), LOADED);
}

TEST(an_empty_truncated_altered_or_refused_entry_is_replaced)
{
    if (!warm_up())
        return;
    struct disk_file file = only_file();
    size_t size;
    char *entry = read_file(path_of(file).text, &size);
    entry[size / 2] ^= 1;
    const size_t lengths[] = {0, size / 2, size};
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        write_file(path_of(file).text, entry, lengths[i]);
        ck_assert_int_eq(run("first"), COMPILED);
    }
    free(entry);
    ck_assert_int_eq(run("first"), LOADED);

    /* Its checksum is right, so only the driver can tell. */
    struct disk_key key = {.low = strtoull(file.name + 16, NULL, 16)};
    file.name[16] = '\0';
    key.high = strtoull(file.name, NULL, 16);
    static const unsigned char foreign[256] = "the binary of some other driver";
    clt__disk_store(CACHE, 1 << 30, key, foreign, sizeof foreign);
    ck_assert_uint_lt(only_file().bytes, 2 * sizeof foreign);
    ck_assert_int_eq(run("first"), COMPILED);
    ck_assert_int_eq(run("first"), LOADED);
}

/* A store writes to the ledger, then the header and the binary. tests/disk_cache.c kills at random. */
TEST(what_killed_writers_leave_is_never_loaded_and_goes_in_time)
{
    if (!warm_up())
        return;
    ck_assert(clt__disk_clear(CACHE));
    const char *deaths[] = {"die 2", "die 3", "die 5", "die 6"};
    for (int i = 0; i < COUNT_OF(deaths); i++)
        ck_assert_int_eq(run(deaths[i]), KILLED);
    ck_assert_uint_eq(count_files(CACHE), 3);
    age_all_files(3600);
    ck_assert_int_eq(run("first"), COMPILED);
    ck_assert(!only_file().temporary);
}

TEST(a_read_only_directory_is_read_and_not_written)
{
    if (!warm_up())
        return;
    ck_assert_int_eq(chmod(CACHE, 0500), 0);
    int known = run("first"), new = run("second");
    ck_assert_int_eq(chmod(CACHE, 0700), 0);
    ck_assert(known == LOADED && new == COMPILED &&count_files(CACHE) == 1);
}

TEST(a_full_disk_keeps_no_part_of_an_entry)
{
    ck_assert_int_eq(mkdir(CACHE, 0700), 0);
    int outcome = run("full");
    if (outcome == NOT_POSSIBLE)
        skip("this user may not mount a file system");
    else
        ck_assert_int_eq(outcome, COMPILED);
}

TEST(a_directory_that_is_deleted_in_the_middle_of_a_run_comes_back)
{
    if (!warm_up())
        return;
    ck_assert_int_eq(run("deleting"), LOADED + COMPILED);
    ck_assert_int_eq(run("second"), LOADED);
}

TEST(what_another_user_owns_or_may_write_is_not_loaded)
{
    if (!warm_up())
        return;
    struct path entry = path_of(only_file());
    ck_assert_int_eq(chmod(CACHE, 0777), 0);
    ck_assert_int_eq(run("first"), COMPILED);
    ck_assert(chmod(CACHE, 0755) == 0 && chmod(entry.text, 0666) == 0);
    ck_assert_int_eq(run("first"), COMPILED);
    if (chmod(entry.text, 0644) != 0 || chown(CACHE, NOBODY, NOBODY) != 0) {
        skip("this user may not give files away");
        return;
    }
    ck_assert_int_eq(run("first"), COMPILED);
    ck_assert(chown(CACHE, geteuid(), getegid()) == 0 && chown(entry.text, NOBODY, NOBODY) == 0);
    ck_assert_int_eq(run("first"), COMPILED);
}

TEST(with_no_home_nothing_is_written)
{
    /* PoCL would keep its own cache in a directory that all users share. */
    bool had_own = getenv("POCL_CACHE_DIR");
    setenv("POCL_CACHE_DIR", scratch_path("pocl").text, 0);
    ck_assert_int_eq(mkdir(CACHE, 0700), 0);
    int outcome = run("homeless");
    if (!had_own)
        unsetenv("POCL_CACHE_DIR");
    ck_assert_int_eq(outcome, COMPILED);
    ck_assert_int_eq(rmdir(CACHE), 0);
}

TEST(a_small_cache_evicts_its_own_entries_and_nothing_else)
{
    if (!warm_up())
        return;
    struct disk_file first = only_file();
    write_file(scratch_path("cache/notes.clt").text, "mine", 4);
    age_all_files(60);
    uint64_t limit = first.bytes * 3 / 2 + 1024;
    ck_assert_int_eq(finish(start("second", limit)), COMPILED);
    ck_assert(only_file().bytes <= limit && strcmp(only_file().name, first.name) != 0);
    ck_assert_int_eq(access(scratch_path("cache/notes.clt").text, F_OK), 0);
}

/* The digits of `number` choose the operations. */
static void evaluate_program(clt_scope *s, int number)
{
    clt_tensor *(*const functions[])(clt_scope *, clt_tensor *) = {clt_negative, clt_square, clt_abs,
                                                                   clt_sign};
    clt_tensor *x = VECTOR(s, CLT_I32, 1, 2);
    for (int digit = 0; digit < 6; digit++, number /= 4)
        x = functions[number % 4](s, x);
    clt_eval(s, x);
    clt_wait(s);
    clt_clear(s);
}

TEST(a_context_keeps_only_its_1024_most_recent_programs)
{
    shim_pose.idle = shim_pose.remembers = true;
    clt_scope *s = clt_open((const char *[]){"cache_dir=", "compile=always", "small_work=device", NULL});
    long held = 0;
    for (int number = 0; number < 1500; number++) {
        evaluate_program(s, number);
        evaluate_program(s, 0);
        held = number == 1023 ? shim_references() : held;
    }
    /* A queue's ring of events may still have been filling. The further programs and kernels would be 952. */
    ck_assert_int_le(shim_references(), held + MARKS);
    ck_assert_uint_eq(clt_counter(s, CLT_COMPILES), 1500);
    evaluate_program(s, 1500 - 1023);
    ck_assert_uint_eq(clt_counter(s, CLT_COMPILES), 1500);
    evaluate_program(s, 1500 - 1024);
    ck_assert_uint_eq(clt_counter(s, CLT_COMPILES), 1501);
    close_scope(s);
}
