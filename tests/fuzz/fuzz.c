/* libFuzzer's entry points, inputs, private files, and the checks that the targets share. */
#include "fuzz.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *corpus;
static char directory[PATH_MAX];

void fail_requirement(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
    abort();
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_directory(void)
{
    nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *private_path(const char *name)
{
    static char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    return path;
}

void write_parts(const char *path, int count, const struct input *parts)
{
    remove(path); /* truncating would make some file systems wait for the disk */
    FILE *file = fopen(path, "wb");
    REQUIRE(file);
    for (int i = 0; i < count; i++)
        REQUIRE(fwrite(parts[i].data, 1, parts[i].size, file) == parts[i].size);
    REQUIRE(fclose(file) == 0);
}

void add_seed(const void *data, size_t size)
{
    static int number;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/seed-%d", corpus, number++);
    write_parts(path, 1, &(struct input){data, size});
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count, (void)arguments;
    const char *parent = getenv("TMPDIR");
    snprintf(directory, sizeof directory, "%s/cltensor-fuzz-XXXXXX", parent ? parent : "/tmp");
    REQUIRE(mkdtemp(directory));
    atexit(remove_directory);
    corpus = getenv("FUZZ_CORPUS");
    if (corpus)
        write_seeds();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    try_input(&(struct input){data, size});
    return 0;
}

int take_choice(struct input *input, int count)
{
    if (!input->size)
        return 0;
    input->size--;
    return *input->data++ % count;
}

char *take_text(struct input *input, char end)
{
    size_t length = 0;
    while (length < input->size && input->data[length] && input->data[length] != (uint8_t)end)
        length++;
    char *text = strndup((const char *)input->data, length);
    REQUIRE(text);
    length += length < input->size;
    *input = (struct input){input->data + length, input->size - length};
    return text;
}

bool check_outcome(clt_scope *s, bool has_result)
{
    REQUIRE(has_result == (clt_error(s) == CLT_OK));
    REQUIRE(has_result || strncmp(clt_error_message(s), "clt_", 4) == 0);
    clt_clear_error(s);
    return has_result;
}

clt_scope *open_idle_scope(int device, const char *setting)
{
    /* CLBlast would need a real driver. */
    static const char *const choices[DEVICE_COUNT][2] = {
        {"device=0", "matmul="}, {"device=1", "matmul=gpu"}, {"device=2", "matmul="}};
    clt_scope *s =
        clt_open((const char *[]){choices[device][0], choices[device][1], "cache_dir=", setting, NULL});
    REQUIRE(clt_error(s) == CLT_OK);
    return s;
}

void close_idle_scope(clt_scope *s)
{
    clt_close(s);
    REQUIRE(live_opencl_objects() == 0);
}

static int64_t load_entry(clt_scope *s, clt_file *file, int index)
{
    const char *name = clt_file_name(file, index);
    REQUIRE(clt_file_find(file, name) == index && clt_file_dtype_name(file, index));
    clt_tensor *x = clt_file_load(s, file, name);
    if (!check_outcome(s, x))
        return 0;
    clt_dims listed = clt_file_shape(file, index), loaded = clt_shape_of(x);
    REQUIRE(clt_dtype_of(x) == clt_file_dtype(file, index) && listed.count == loaded.count);
    REQUIRE(memcmp(listed.at, loaded.at, (size_t)listed.count * sizeof *listed.at) == 0);
    return clt_size_of(x) * (int64_t)clt_dtype_size(clt_dtype_of(x));
}

int64_t load_everything(const char *path)
{
    clt_scope *s = open_idle_scope(0, NULL);
    clt_file *file = clt_file_open(s, path);
    int64_t bytes = check_outcome(s, file) ? 0 : -1;
    for (int i = 0; i < clt_file_count(file); i++)
        bytes += load_entry(s, file, i);
    for (const char *const *pair = clt_file_metadata(file); *pair; pair += 2)
        REQUIRE(pair[1]);
    clt_file_close(file);
    close_idle_scope(s);
    return bytes;
}
