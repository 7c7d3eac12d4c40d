/* Saving: what is written, what is refused, and that the old file survives any failure. */
#include "crafted.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAMES(...) ((const char *[]){__VA_ARGS__})
#define INDEX "m.safetensors.index.json"

static int files_in_scratch(void)
{
    DIR *folder = opendir(scratch_path(".").text);
    int count = -2;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void assert_same(clt_scope *s, clt_tensor *actual, clt_tensor *expected)
{
    ASSERT_OK(s);
    ck_assert_int_eq(clt_dtype_of(actual), clt_dtype_of(expected));
    ASSERT_SHAPE(actual, clt_shape_of(expected));
    char bytes[1024];
    size_t size = (size_t)clt_size_of(expected) * clt_dtype_size(clt_dtype_of(expected));
    clt_read(s, expected, bytes, size);
    ASSERT_BYTES(s, actual, bytes, size);
}

static void assert_holds(clt_scope *s, struct path path, clt_file_format format, int count,
                         const char *const *names, clt_tensor *const *tensors)
{
    clt_file *file = clt_file_open(s, path.text);
    ASSERT_OK(s);
    ck_assert_int_eq(clt_file_format_of(file), format);
    ck_assert_int_eq(clt_file_count(file), count);
    for (int i = 0; i < count; i++) {
        ck_assert_str_eq(clt_file_name(file, i), names[i]);
        assert_same(s, clt_file_load(s, file, names[i]), tensors[i]);
    }
    clt_file_close(file);
}

TEST_SCOPE(an_npy_file_has_the_documented_bytes)
{
    struct path path = scratch_path("x.npy");
    clt_save(s, path.text, clt_matrix_transpose(s, counting(s, CLT_U8, CLT_DIMS(2, 2), 1)));
    size_t size;
    char *bytes = read_file(path.text, &size), expected[133];
    snprintf(expected, sizeof expected, "\x93NUMPY\1%c\x76%c%-117s\n\1\3\2\4", 0, 0,
             "{'descr': '|u1', 'fortran_order': False, 'shape': (2, 2), }");
    ck_assert_uint_eq(size, 132);
    ck_assert_mem_eq(bytes, expected, size);
    free(bytes);
}

TEST_SCOPE(every_type_and_odd_shape_comes_back_from_every_format)
{
    const clt_dims shapes[] = {CLT_DIMS(3, 5), CLT_NO_DIMS, CLT_DIMS(0, 2), CLT_DIMS(3)};
    struct path path = scratch_path("x");
    for (clt_file_format format = CLT_FILE_NPY; format <= CLT_FILE_SAFETENSORS; format++) {
        const char *names[CLT_C128 + 1];
        clt_tensor *tensors[CLT_C128 + 1];
        int count = 0;
        for (clt_dtype dtype = CLT_BOOL; dtype <= CLT_C128; dtype++) {
            if (dtype == (format == CLT_FILE_SAFETENSORS ? CLT_C128 : CLT_BF16) || !has_dtype(s, dtype))
                continue;
            names[count] = clt_dtype_name(dtype);
            tensors[count++] =
                clt_permute_dims(s, counting(s, dtype, shapes[(dtype + format) % 4], 0), CLT_ALL_AXES);
        }
        for (int i = 0; format == CLT_FILE_NPY && i < count; i++) {
            clt_save(s, path.text, tensors[i]);
            assert_holds(s, path, format, 1, NAMES(""), &tensors[i]);
        }
        if (format != CLT_FILE_NPY) {
            clt_save_many(s, path.text, format, count, names, tensors, NULL);
            assert_holds(s, path, format, count, names, tensors);
        }
    }
    ck_assert_int_eq(files_in_scratch(), 1);
}

TEST_SCOPE(the_extension_picks_the_format_for_any_names_or_none)
{
    const char *names[] = {"", "a/b.npy", "\"größe\"\n"};
    clt_tensor *x = VECTOR(s, CLT_I8, 1), *tensors[] = {x, x, x};
    for (int count = 0; count <= 3; count += 3) {
        clt_save_many(s, scratch_path("x.NpZ").text, CLT_FILE_AUTO, count, names, tensors, NULL);
        assert_holds(s, scratch_path("x.NpZ"), CLT_FILE_NPZ, count, names, tensors);
        clt_save_many(s, scratch_path("x.SafeTensors").text, CLT_FILE_AUTO, count, names, tensors, NULL);
        assert_holds(s, scratch_path("x.SafeTensors"), CLT_FILE_SAFETENSORS, count, names, tensors);
    }
}

TEST_SCOPE(shards_keep_to_their_size_and_carry_the_metadata)
{
    const char *names[] = {"a", "b", "large", "c"};
    clt_tensor *small = VECTOR(s, CLT_F32, 1, 2);
    clt_tensor *tensors[] = {small, small, counting(s, CLT_F32, CLT_DIMS(9), 0), small};
    clt_save_sharded(s, scratch_path(INDEX).text, 16, 4, names, tensors, NAMES("format", "pt", NULL));
    assert_holds(s, scratch_path(INDEX), CLT_FILE_SHARDED, 4, names, tensors);
    assert_holds(s, scratch_path("m-00001-of-00003.safetensors"), CLT_FILE_SAFETENSORS, 2, names, tensors);
    ck_assert_int_eq(files_in_scratch(), 4);
    clt_file *file = clt_file_open(s, scratch_path(INDEX).text);
    ck_assert_str_eq(clt_file_metadata(file)[1], "pt");
    clt_file_close(file);
}

TEST_SCOPE(bad_arguments_write_nothing)
{
    struct path npz = scratch_path("x.npz"), safetensors = scratch_path("x.safetensors");
    clt_tensor *x = VECTOR(s, CLT_F32, 1), *two[] = {x, x}, *brain = VECTOR(s, CLT_BF16, 1);
    clt_save(s, scratch_path("x.npy").text, brain);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "NumPy has no bfloat16");
    clt_save_many(s, npz.text, CLT_FILE_AUTO, 2, NAMES("a", "b"), (clt_tensor *[]){x, brain}, NULL);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "NumPy has no bfloat16");
    clt_save(s, npz.text, x);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "use clt_save_many");
    clt_save(s, scratch_path("x.PNG").text, x);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "x.PNG: cannot write that format");
    clt_save(s, NULL, x);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the path is NULL");
    clt_save(s, scratch_path("absent/x.npy").text, x);
    ASSERT_ERROR(s, CLT_IO_ERROR, "absent/x.npy: cannot write: No such file");
    clt_save_many(s, scratch_path("x.bin").text, CLT_FILE_AUTO, 1, NAMES("a"), &x, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "extension");
    clt_save_many(s, npz.text, CLT_FILE_AUTO, 2, NAMES("a", "a"), two, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "two tensors are named \"a\"");
    clt_save_many(s, npz.text, CLT_FILE_AUTO, 2, NAMES("a", "\xff"), two, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "name 1 is not UTF-8");
    clt_save_many(s, npz.text, CLT_FILE_AUTO, 1, NULL, &x, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "`names` is NULL");
    clt_save_many(s, npz.text, CLT_FILE_AUTO, 1, NAMES("a"), &x, NAMES("k", "v", NULL));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "no metadata");
    clt_save_many(s, safetensors.text, CLT_FILE_AUTO, 1, NAMES("a"), &x, NAMES("k", NULL));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "metadata value 0 is NULL");
    clt_save_many(s, safetensors.text, CLT_FILE_AUTO, 1, NAMES("__metadata__"), &x, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "reserves");
    clt_save_sharded(s, safetensors.text, 1, 1, NAMES("a"), &x, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "must end in .safetensors.index.json");
    ck_assert_int_eq(files_in_scratch(), 0);
}

/* Saves `x` after a small tensor, so that a failure comes part of the way through. */
static void save_over(clt_scope *s, struct path path, clt_file_format format, clt_tensor *x)
{
    clt_tensor *tensors[] = {clt_from_host(s, CLT_U8, CLT_NO_DIMS, ""), x};
    if (format == CLT_FILE_NPY)
        clt_save(s, path.text, x);
    else if (format == CLT_FILE_SHARDED)
        clt_save_sharded(s, path.text, 1, 2, NAMES("a", "b"), tensors, NULL);
    else
        clt_save_many(s, path.text, format, 2, NAMES("a", "b"), tensors, NULL);
}

static void assert_only_the_old_file(struct path path)
{
    char *text = read_file(path.text, NULL);
    ck_assert_str_eq(text, "old");
    free(text);
    ck_assert_int_eq(files_in_scratch(), 1);
}

TEST_SCOPE(running_out_of_room_or_a_failed_value_leaves_the_old_file)
{
    struct path path = craft_text(INDEX, "old");
    clt_tensor *large = counting(s, CLT_I32, CLT_DIMS(1 << 20), 0);
    clt_tensor *bad = clt_take(s, large, clt_negative(s, VECTOR(s, CLT_I64, -1e7)), 0);
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    for (clt_file_format format = CLT_FILE_NPY; format <= CLT_FILE_SHARDED; format++) {
        signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 19, limit.rlim_max});
        save_over(s, path, format, large);
        setrlimit(RLIMIT_FSIZE, &limit);
        signal(SIGXFSZ, SIG_DFL);
        ASSERT_ERROR(s, CLT_IO_ERROR, "File too large");
        assert_only_the_old_file(path);

        save_over(s, path, format, bad);
        ASSERT_ERROR(s, CLT_INDEX_ERROR, "10000000");
        assert_only_the_old_file(path);
    }
}

TEST_SCOPE(replacing_keeps_links_and_permissions_and_spares_what_is_no_file)
{
    struct path real = craft_text("real", "old"), link = scratch_path("link"), pipe = scratch_path("pipe");
    ck_assert(chmod(real.text, 0640) == 0 && symlink("real", link.text) == 0 && mkfifo(pipe.text, 0600) == 0);
    for (clt_file_format format = CLT_FILE_NPY; format <= CLT_FILE_SAFETENSORS; format++) {
        save_over(s, link, format, clt_int(s, 1));
        clt_file *file = clt_file_open(s, real.text);
        ck_assert_int_eq(clt_file_format_of(file), format);
        clt_file_close(file);
        struct stat status;
        ck_assert(stat(real.text, &status) == 0 && (status.st_mode & 0777) == 0640);
    }
    clt_save(s, pipe.text, clt_int(s, 1));
    ASSERT_ERROR(s, CLT_IO_ERROR, "not a regular file");
}

TEST_SCOPE(links_to_a_file_that_is_not_there_yet_are_followed)
{
    struct path first = scratch_path("first"), second = scratch_path("second");
    ck_assert(symlink(second.text, first.text) == 0 && symlink("real", second.text) == 0);
    clt_save(s, first.text, VECTOR(s, CLT_I8, 1, 2));
    ASSERT_VALUES(s, clt_load(s, scratch_path("real").text), 1, 2);
    ck_assert_int_eq(files_in_scratch(), 3);
}
