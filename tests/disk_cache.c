/* The disk cache's files: damage, bounds, neighbours and concurrent writers. No test opens a device, so they
 * may fork. */
#include "harness.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cache/disk.h"

#define BINARY_SIZE 4000 /* with its header, an entry counts as 4 KiB */
#define KIB UINT64_C(1024)
#define ROOMY (KIB * KIB * KIB)
#define CACHE (scratch_path("cache").text)
#define LEFTOVER "cache/0123456789abcdef0123456789abcdef0123456789abcdef.clt-part"

/* An odd key never causes one of the occasional sweeps. */
static struct disk_key key_of(int number)
{
    return (struct disk_key){(uint64_t)number, 1};
}

static struct path entry_path(int number)
{
    char name[64];
    snprintf(name, sizeof name, "cache/%016x%016x.clt", number, 1);
    return scratch_path(name);
}

static void make_binary(int number, unsigned char *binary)
{
    uint64_t state = (uint64_t)number;
    for (int i = 0; i < BINARY_SIZE; i++)
        binary[i] = (unsigned char)random_bits(&state);
}

static void store(const char *directory, uint64_t limit, int number)
{
    unsigned char binary[BINARY_SIZE];
    make_binary(number, binary);
    clt__disk_store(directory, limit, key_of(number), binary, sizeof binary);
}

enum outcome {
    MISS,
    HIT,
    WRONG
};

static enum outcome load_from_either(const char *own, const char *shipped, int number)
{
    unsigned char expected[BINARY_SIZE];
    make_binary(number, expected);
    size_t size;
    struct settings settings = {.cache_dir = (char *)own, .shipped_cache = (char *)shipped};
    unsigned char *binary = clt__disk_load(&settings, key_of(number), &size);
    if (!binary)
        return MISS;
    bool same = size == BINARY_SIZE && memcmp(binary, expected, size) == 0;
    free(binary);
    return same ? HIT : WRONG;
}

static enum outcome load(const char *directory, int number)
{
    return load_from_either(directory, NULL, number);
}

static void set_age(const char *path, int seconds)
{
    struct timespec then = {time(NULL) - seconds, 0};
    ck_assert_int_eq(utimensat(AT_FDCWD, path, (struct timespec[]){then, then}, 0), 0);
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static uint64_t total_bytes(void)
{
    size_t count;
    struct disk_file *files = clt__disk_list(CACHE, DISK_OWN, &count);
    ck_assert_ptr_nonnull(files);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += files[i].bytes;
    free(files);
    return total;
}

static void assert_succeeded(pid_t child)
{
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}

TEST(a_key_depends_on_each_part_and_where_it_ends)
{
    const char *parts[][2] = {{"ab", "c"}, {"a", "bc"}, {"c", "ab"}, {"ab", "d"}, {"abc", ""}};
    for (int i = 0; i < COUNT_OF(parts); i++) {
        for (int j = 0; j < COUNT_OF(parts); j++) {
            struct disk_key a = clt__disk_key(2, parts[i]), b = clt__disk_key(2, parts[j]);
            ck_assert_int_eq(a.high == b.high, i == j);
            ck_assert_int_eq(a.low == b.low, i == j);
        }
    }
}

TEST(a_store_creates_private_directories_and_loads_back)
{
    struct path nested = scratch_path("a/b/c");
    ck_assert_int_eq(load(nested.text, 1), MISS);
    store(nested.text, ROOMY, 1);
    ck_assert_int_eq(load(nested.text, 1), HIT);
    ck_assert_int_eq(load(nested.text, 2), MISS);
    struct stat status;
    ck_assert_int_eq(stat(nested.text, &status), 0);
    ck_assert_int_eq(status.st_mode & 0777, 0700);
}

TEST(no_directory_or_an_impossible_one_is_a_miss)
{
    store(NULL, ROOMY, 1);
    ck_assert_int_eq(load(NULL, 1), MISS);
    write_file(scratch_path("file").text, "", 0);
    store(scratch_path("file/cache").text, ROOMY, 1);
    ck_assert_int_eq(load(scratch_path("file/cache").text, 1), MISS);
}

TEST(a_truncated_extended_or_altered_entry_is_a_miss_and_is_replaced)
{
    store(CACHE, ROOMY, 1);
    size_t size;
    char *whole = read_file(entry_path(1).text, &size);
    for (size_t at = 0; at < size; at += at < 64 ? 1 : 331) {
        write_file(entry_path(1).text, whole, at);
        ck_assert_int_eq(load(CACHE, 1), MISS);
        whole[at] ^= 0x40;
        write_file(entry_path(1).text, whole, size);
        ck_assert_int_eq(load(CACHE, 1), MISS);
        whole[at] ^= 0x40;
    }
    write_file(entry_path(1).text, whole, size + 1);
    ck_assert_int_eq(load(CACHE, 1), MISS);
    store(CACHE, ROOMY, 1);
    ck_assert_int_eq(load(CACHE, 1), HIT);
    free(whole);
}

TEST(another_entry_a_link_or_a_pipe_under_an_entrys_name_is_a_miss)
{
    store(CACHE, ROOMY, 1);
    ck_assert_int_eq(rename(entry_path(1).text, entry_path(2).text), 0);
    ck_assert_int_eq(load(CACHE, 2), MISS);
    ck_assert_int_eq(symlink(entry_path(2).text, entry_path(1).text), 0);
    ck_assert_int_eq(load(CACHE, 1), MISS);
    ck_assert_int_eq(mkfifo(entry_path(3).text, 0600), 0);
    ck_assert_int_eq(load(CACHE, 3), MISS);
}

TEST_LOOP(a_directory_that_others_may_write_is_left_alone, 2)
{
    store(CACHE, ROOMY, 1);
    ck_assert_int_eq(chmod(CACHE, _i ? 0770 : 0707), 0);
    ck_assert_int_eq(load(CACHE, 1), MISS);
    store(CACHE, ROOMY, 2);
    ck_assert(!clt__disk_clear(CACHE));
    ck_assert(exists(entry_path(1).text) && !exists(entry_path(2).text));
}

static time_t last_use(int number)
{
    struct stat status;
    ck_assert_int_eq(stat(entry_path(number).text, &status), 0);
    return status.st_mtime;
}

TEST(a_shipped_cache_is_searched_second_and_never_touched)
{
    struct path own = scratch_path("own");
    store(CACHE, ROOMY, 1);
    set_age(entry_path(1).text, 1000);
    time_t before = last_use(1);
    ck_assert_int_eq(load_from_either(NULL, CACHE, 1), HIT);
    ck_assert_int_eq(load_from_either(own.text, CACHE, 1), HIT);
    ck_assert_int_eq(load_from_either(own.text, CACHE, 2), MISS);
    ck_assert(last_use(1) == before && !exists(own.text));

    clt__disk_store(own.text, ROOMY, key_of(1), (const unsigned char *)"other", 5);
    ck_assert_int_eq(load_from_either(own.text, CACHE, 1), WRONG);
}

TEST(a_damaged_entry_gives_way_to_the_shipped_one)
{
    struct path shipped = scratch_path("shipped");
    store(shipped.text, ROOMY, 1);
    store(CACHE, ROOMY, 1);
    write_file(entry_path(1).text, "half", 4);
    ck_assert_int_eq(load_from_either(CACHE, shipped.text, 1), HIT);
    ck_assert_int_eq(load_from_either(NULL, CACHE, 1), MISS);
}

TEST_LOOP(a_shipped_directory_or_entry_that_others_may_write_is_not_loaded, 4)
{
    store(CACHE, ROOMY, 1);
    struct path path = _i / 2 ? entry_path(1) : scratch_path("cache");
    ck_assert_int_eq(chmod(path.text, 0755), 0);
    ck_assert_int_eq(load_from_either(NULL, CACHE, 1), HIT);
    ck_assert_int_eq(chmod(path.text, _i % 2 ? 0775 : 0757), 0);
    ck_assert_int_eq(load_from_either(NULL, CACHE, 1), MISS);
}

/* What a user who is not root gets of the entry: as shipped, and as their own. */
static void assert_user_gets(enum outcome shipped, enum outcome own)
{
    struct path cache = scratch_path("cache");
    pid_t child = fork();
    if (child == 0)
        _exit(chdir(cache.text) != 0 || seteuid(12345) != 0 || load_from_either(NULL, ".", 1) != shipped ||
              load(".", 1) != own);
    assert_succeeded(child);
}

TEST_LOOP(only_a_shipped_cache_may_belong_to_root_and_none_to_another_user, 2)
{
    store(CACHE, ROOMY, 1);
    ck_assert(chmod(CACHE, 0755) == 0 && chmod(entry_path(1).text, 0644) == 0);
    struct path path = _i ? entry_path(1) : scratch_path("cache");
    if (geteuid() != 0 || chown(path.text, 54321, (gid_t)-1) != 0) {
        skip("only root can give files away");
        return;
    }
    assert_user_gets(MISS, MISS);
    ck_assert_int_eq(chown(path.text, 0, (gid_t)-1), 0);
    assert_user_gets(HIT, MISS);
}

TEST(a_deleted_directory_comes_back)
{
    store(CACHE, ROOMY, 1);
    ck_assert(clt__disk_clear(CACHE));
    ck_assert_int_eq(rmdir(CACHE), 0);
    store(CACHE, ROOMY, 2);
    ck_assert_int_eq(load(CACHE, 2), HIT);
}

TEST(a_write_that_runs_out_of_room_leaves_nothing)
{
    struct path cache = scratch_path("cache");
    pid_t child = fork();
    if (child == 0) {
        signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, 1000});
        store(cache.text, ROOMY, 1);
        _exit(0);
    }
    assert_succeeded(child);
    ck_assert_uint_eq(total_bytes(), 0);
}

TEST(the_bound_holds_after_every_store)
{
    for (int i = 0; i < 200; i++) {
        store(CACHE, 100 * KIB, i);
        ck_assert_uint_le(total_bytes(), 100 * KIB);
    }
    ck_assert_uint_ge(total_bytes(), 80 * KIB);
}

TEST(an_entry_that_just_fits_stays_and_a_larger_one_is_not_stored)
{
    store(CACHE, 4 * KIB, 1);
    set_age(entry_path(1).text, 10);
    store(CACHE, 4 * KIB, 2);
    store(CACHE, 3 * KIB, 3);
    ck_assert(load(CACHE, 1) == MISS && load(CACHE, 2) == HIT && load(CACHE, 3) == MISS);
}

TEST(the_least_recently_used_entries_go_first)
{
    for (int i = 0; i < 10; i++) {
        store(CACHE, 40 * KIB, i);
        set_age(entry_path(i).text, 100 - i);
    }
    ck_assert_int_eq(load(CACHE, 0), HIT);
    store(CACHE, 40 * KIB, 10);
    for (int i = 0; i <= 10; i++)
        ck_assert_int_eq(load(CACHE, i), i >= 1 && i <= 3 ? MISS : HIT);
}

TEST(the_bound_survives_the_loss_of_the_ledger)
{
    for (int i = 0; i < 10; i++)
        store(CACHE, ROOMY, i);
    ck_assert_int_eq(unlink(scratch_path("cache/cltensor.ledger").text), 0);
    store(CACHE, 20 * KIB, 10);
    ck_assert_uint_le(total_bytes(), 20 * KIB);
}

TEST(only_an_occasional_store_sweeps_and_it_removes_only_abandoned_files)
{
    store(CACHE, ROOMY, 1);
    struct path leftover = scratch_path(LEFTOVER);
    write_file(leftover.text, "half", 4);
    clt__disk_store(CACHE, ROOMY, (struct disk_key){2, 0}, (const unsigned char *)"x", 1);
    ck_assert(exists(leftover.text));

    set_age(leftover.text, 3600);
    store(CACHE, ROOMY, 3);
    ck_assert(exists(leftover.text));
    clt__disk_store(CACHE, ROOMY, (struct disk_key){4, 0}, (const unsigned char *)"x", 1);
    ck_assert(!exists(leftover.text) && load(CACHE, 1) == HIT);
}

TEST(eviction_and_clearing_touch_only_the_caches_own_files)
{
    const char *others[] = {"cache/notes.txt", "cache/abc.clt", "cache/0123456789abcdef0123456789abcdef",
                            "cache/0123456789abcdef0123456789abcdef.clt.bak"};
    store(CACHE, ROOMY, 0);
    for (int i = 0; i < COUNT_OF(others); i++) {
        write_file(scratch_path(others[i]).text, "mine", 4);
        set_age(scratch_path(others[i]).text, 100000);
    }
    for (int i = 1; i < 20; i++)
        store(CACHE, 16 * KIB, i);
    write_file(scratch_path(LEFTOVER).text, "", 0);
    ck_assert(clt__disk_clear(CACHE));
    ck_assert_uint_eq(total_bytes(), 0);
    ck_assert(!exists(scratch_path(LEFTOVER).text));
    for (int i = 0; i < COUNT_OF(others); i++)
        ck_assert(exists(scratch_path(others[i]).text));
}

static pid_t start_writer(const char *directory, uint64_t seed, int steps)
{
    pid_t child = fork();
    if (child < 0)
        ck_abort_msg("cannot fork");
    if (child > 0)
        return child;
    for (int step = 0; step < steps; step++) {
        int number = (int)random_between(&seed, 0, 59);
        store(directory, 100 * KIB, number);
        if (load(directory, number) == WRONG)
            _exit(1);
    }
    _exit(0);
}

TEST(sixteen_writers_some_killed_never_cause_a_wrong_binary)
{
    struct path cache = scratch_path("cache");
    pid_t children[16];
    for (int i = 0; i < 16; i++)
        children[i] = start_writer(cache.text, (uint64_t)i, i % 2 ? 100000 : 100);
    for (int i = 0; i < 16; i += 2) {
        assert_succeeded(children[i]);
        int status;
        kill(children[i + 1], SIGKILL);
        ck_assert_int_eq(waitpid(children[i + 1], &status, 0), children[i + 1]);
        ck_assert(WIFSIGNALED(status) || WEXITSTATUS(status) == 0);
    }
    for (int i = 0; i < 60; i++)
        ck_assert_int_ne(load(CACHE, i), WRONG);
    for (int i = 60; i < 90; i++)
        store(CACHE, 100 * KIB, i);
    ck_assert_uint_le(total_bytes(), 100 * KIB);
}
