/* Loading good files: crafted ones, and samples that other libraries wrote. */
#include "crafted.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/crew.h"

static clt_tensor *load_npy(clt_scope *s, int version, const char *header, const void *data, size_t size)
{
    return clt_load(s, craft_npy("a.npy", version, header, data, size).text);
}

TEST_SCOPE(npy_versions_1_to_3_load_however_the_dictionary_is_spelt)
{
    const char *headers[] = {"{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }      \n",
                             "{\"shape\":(2L,),\"fortran_order\":False,\"descr\":\"=i2\"}",
                             " { 'fortran_order' : True ,\n 'shape' : ( 2 , ) , 'descr' : 'i2' } "};
    for (int i = 0; i < COUNT_OF(headers); i++) {
        clt_tensor *x = load_npy(s, i + 1, headers[i], "\1\0\0\1", 4);
        ASSERT_TENSOR(s, x, CLT_I16, CLT_DIMS(2), 1, 256);
        ck_assert_uint_eq(clt_residency(x), CLT_ON_HOST);
    }
}

TEST_SCOPE(big_endian_parts_are_swapped_and_bools_become_0_or_1)
{
    clt_tensor *x =
        load_npy(s, 1, "{'descr':'>c8','fortran_order':False,'shape':()}", "\x3f\x80\0\0\xc0\0\0\0", 8);
    ASSERT_TENSOR(s, x, CLT_C64, CLT_NO_DIMS, 1, -2);
    x = load_npy(s, 1, "{'descr':'|b1','fortran_order':False,'shape':(3,)}", "\0\1\xff", 3);
    ASSERT_ELEMENTS(s, x, uint8_t, 0, 1, 1);
}

TEST_SCOPE(fortran_order_is_a_view)
{
    clt_tensor *x = load_npy(s, 1, "{'descr':'|u1','fortran_order':True,'shape':(2,3)}", "\1\2\3\4\5\6", 6);
    ASSERT_DIMS(clt_strides_of(x), CLT_DIMS(1, 2));
    ASSERT_TENSOR(s, x, CLT_U8, CLT_DIMS(2, 3), 1, 3, 5, 2, 4, 6);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), 0);
}

TEST_SCOPE(a_file_is_listed_in_its_order_and_one_tensor_loads_beside_a_foreign_one)
{
    struct path path = craft_safetensors("model.NPY",
                                         "{\"z\":{\"dtype\":\"U16\",\"shape\":[1,2],\"data_offsets\":[1,5]},"
                                         "\"__metadata__\":{\"k\":\"v\"},"
                                         "\"a\":{\"dtype\":\"F8_E4M3\",\"shape\":[],\"data_offsets\":[0,1]}}",
                                         "\x38\7\0\0\1", 5);
    clt_file *file = clt_file_open(s, path.text);
    ck_assert_int_eq(clt_file_format_of(file), CLT_FILE_SAFETENSORS);
    ck_assert_int_eq(clt_file_count(file), 2);
    ck_assert_str_eq(clt_file_name(file, 0), "z");
    ck_assert_str_eq(clt_file_dtype_name(file, 0), "uint16");
    ASSERT_DIMS(clt_file_shape(file, 0), CLT_DIMS(1, 2));
    ck_assert(clt_file_find(file, "a") == 1 && clt_file_dtype(file, 1) == CLT_AUTO);
    ck_assert_str_eq(clt_file_dtype_name(file, 1), "F8_E4M3");
    ck_assert(!clt_file_name(file, 2) && !clt_file_dtype_name(file, -1) && clt_file_find(file, NULL) == -1);
    const char *const *metadata = clt_file_metadata(file);
    ck_assert(strcmp(metadata[0], "k") == 0 && strcmp(metadata[1], "v") == 0 && !metadata[2]);

    clt_file_load(s, file, "a");
    ASSERT_ERROR(s, CLT_UNSUPPORTED_ERROR, "the type F8_E4M3 of \"a\"");
    clt_file_load(s, file, "b");
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "there is no tensor \"b\"; the file has \"z\", \"a\"");
    clt_load(s, path.text);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "holds 2 tensors");
    clt_tensor *z = clt_file_load(s, file, "z");
    clt_file_close(file);
    ASSERT_VALUES(s, z, 7, 256);
}

TEST_SCOPE(a_header_length_that_spells_a_brace_is_still_safetensors)
{
    char header[124];
    snprintf(header, sizeof header, "%-123s",
             "{\"x\":{\"dtype\":\"U8\",\"shape\":[],\"data_offsets\":[0,1]}}");
    ASSERT_VALUES(s, clt_load(s, craft_safetensors("x", header, "\7", 1).text), 7);
}

TEST_SCOPE(a_mistyped_name_gets_the_nearest_one)
{
    const char *names[] = {"model.layer1.weight", "model.layer1.bias", "model.layer2.weight", "wte"};
    clt_tensor *x = counting(s, CLT_U8, CLT_DIMS(1), 0);
    clt_save_many(s, scratch_path("m.npz").text, CLT_FILE_AUTO, 4, names, (clt_tensor *[]){x, x, x, x}, NULL);
    const char *cases[][2] = {
        {"model.layer2.wieght", "did you mean \"model.layer2.weight\"?"},
        {"model.layer1.biases", "did you mean \"model.layer1.bias\"?"},
        {"layer2.weight", "did you mean \"model.layer2.weight\"?"},
        {"transformer.wte", "did you mean \"wte\"?"},
        {"wte.npy", "did you mean \"wte\"?"},
        {"WTE", "did you mean \"wte\"?"},
        {"optimizer", "the file has \"model.layer1.weight\", "},
        {"", "the file has"},
    };
    clt_file *file = clt_file_open(s, scratch_path("m.npz").text);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        clt_file_load(s, file, cases[i][0]);
        ASSERT_ERROR(s, CLT_INDEX_ERROR, cases[i][1]);
    }
    clt_file_close(file);
}

TEST_SCOPE(a_nul_in_the_metadata_is_two_bytes_and_is_saved_as_it_came)
{
    struct path path = craft_safetensors("x", "{\"__metadata__\":{\"k\":\"a\\u0000b\\u0000\"}}", NULL, 0);
    clt_file *file = clt_file_open(s, path.text);
    ASSERT_OK(s);
    ck_assert_str_eq(clt_file_metadata(file)[1], "a\300\200b\300\200");
    clt_save_many(s, path.text, CLT_FILE_SAFETENSORS, 0, NULL, NULL, clt_file_metadata(file));
    clt_file_close(file);
    char *saved = read_file(path.text, NULL);
    ck_assert_ptr_nonnull(strstr(saved + 8, "\"a\\u0000b\\u0000\""));
    free(saved);
}

TEST_SCOPE(an_index_may_start_with_a_byte_order_mark_or_blank_lines)
{
    craft_safetensors("shard", "{\"x\":{\"dtype\":\"U8\",\"shape\":[],\"data_offsets\":[0,1]}}", "\7", 1);
    for (int blanks = 0; blanks < 100; blanks++) {
        char index[256];
        snprintf(index, sizeof index, "%s%*s{\"weight_map\": {\"x\": \"shard\"}}\r\n",
                 blanks % 3 == 1 ? "" : "\xef\xbb\xbf", blanks, "");
        ASSERT_VALUES(s, clt_load(s, craft_text("index", index).text), 7);
    }
}

/* ---- Files that change while they are open */

#define INDEX "m.safetensors.index.json"

/* Saves one tensor, and returns the path of the file that holds its elements. */
static struct path save_as(clt_scope *s, clt_file_format format, clt_tensor *x)
{
    struct path path = scratch_path(INDEX);
    if (format == CLT_FILE_NPY)
        clt_save(s, path.text, x);
    else if (format == CLT_FILE_SHARDED)
        clt_save_sharded(s, path.text, 1, 1, (const char *[]){""}, &x, NULL);
    else
        clt_save_many(s, path.text, format, 1, (const char *[]){""}, &x, NULL);
    return format == CLT_FILE_SHARDED ? scratch_path("m-00001-of-00001.safetensors") : path;
}

TEST_SCOPE(an_open_file_that_is_rewritten_in_place_gives_an_error)
{
    for (clt_file_format format = CLT_FILE_NPY; format <= CLT_FILE_SHARDED; format++) {
        for (int length = 2; length <= 4; length++) {
            size_t size;
            char *other =
                read_file(save_as(s, format, counting(s, CLT_I32, CLT_DIMS(length), 5)).text, &size);
            struct path path = save_as(s, format, VECTOR(s, CLT_I32, 1, 2, 3));
            clt_file *file = clt_file_open(s, scratch_path(INDEX).text);
            write_file(path.text, other, size);
            ck_assert_ptr_null(clt_file_load(s, file, ""));
            ASSERT_ERROR(s, CLT_IO_ERROR, "has changed since it was opened");
            ck_assert_ptr_null(clt_file_read(s, file, ""));
            ASSERT_ERROR(s, CLT_IO_ERROR, "has changed since it was opened");
            clt_file_close(file);
            free(other);
        }
    }
}

TEST_SCOPE(an_open_file_that_is_replaced_or_deleted_keeps_its_values)
{
    for (clt_file_format format = CLT_FILE_NPY; format <= CLT_FILE_SHARDED; format++) {
        struct path path = save_as(s, format, VECTOR(s, CLT_I32, 1, 2, 3));
        clt_file *file = clt_file_open(s, scratch_path(INDEX).text);
        ck_assert_int_eq(chmod(path.text, 0600), 0);
        save_as(s, format, VECTOR(s, CLT_I32, 4, 5, 6));
        ASSERT_VALUES(s, clt_file_load(s, file, ""), 1, 2, 3);
        ck_assert_int_eq(unlink(path.text), 0);
        ASSERT_VALUES(s, clt_file_read(s, file, ""), 1, 2, 3);
        clt_file_close(file);
    }
}

/* The kernel may stamp a write with its coarse clock. */
TEST_SCOPE(a_write_after_opening_cannot_have_the_time_of_the_one_before)
{
    for (int turn = 0; turn < 10; turn++) {
        struct path path = craft_npy("x", 1, "{'descr':'u1','fortran_order':False,'shape':()}", NULL, 1);
        clt_file_close(turn % 2 ? clt_file_open(s, path.text) : clt_file_inspect(path.text, NULL, 0));
        struct timespec now;
        struct stat status;
        ck_assert(clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0 && stat(path.text, &status) == 0);
        ck_assert(now.tv_sec != status.st_mtim.tv_sec ? now.tv_sec > status.st_mtim.tv_sec
                                                      : now.tv_nsec > status.st_mtim.tv_nsec);
    }
}

TEST_SCOPE(there_may_be_more_shards_than_descriptors)
{
    enum {
        COUNT = 150
    };
    char texts[COUNT][16];
    const char *names[COUNT];
    clt_tensor *tensors[COUNT];
    for (int i = 0; i < COUNT; i++) {
        snprintf(texts[i], sizeof texts[i], "%d", i);
        names[i] = texts[i];
        tensors[i] = counting(s, CLT_I32, CLT_DIMS(1), i);
    }
    struct rlimit limit;
    int home = open(".", O_PATH);
    ck_assert(getrlimit(RLIMIT_NOFILE, &limit) == 0 && chdir(scratch_path(".").text) == 0);
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)home + 64, limit.rlim_max}), 0);
    clt_save_sharded(s, INDEX, 1, COUNT, names, tensors, NULL);
    clt_file *files[] = {clt_file_open(s, INDEX), clt_file_open(s, INDEX), clt_file_open(s, INDEX)};
    int returned = fchdir(home);
    for (int i = 0; i < COUNT; i++)
        tensors[i] = clt_file_load(s, files[i % 3], names[i]);
    ck_assert(setrlimit(RLIMIT_NOFILE, &limit) == 0 && returned == 0 && close(home) == 0);
    for (int i = 0; i < COUNT; i++)
        ASSERT_VALUES(s, tensors[i], i);

    ck_assert_int_eq(rename(scratch_path("m-00149-of-00150.safetensors").text,
                            scratch_path("m-00150-of-00150.safetensors").text),
                     0);
    clt_file_load(s, files[0], "149");
    ASSERT_ERROR(s, CLT_IO_ERROR, "shard \"m-00150-of-00150.safetensors\": has changed");
    clt_file_load(s, files[0], "148");
    ASSERT_ERROR(s, CLT_IO_ERROR, "shard \"m-00149-of-00150.safetensors\": No such file");
    for (int i = 0; i < COUNT_OF(files); i++)
        clt_file_close(files[i]);
}

static bool is_mapped(const char *path)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[8192];
    bool found = false;
    while (fgets(line, sizeof line, maps))
        found |= strstr(line, strrchr(path, '/')) != NULL;
    fclose(maps);
    return found;
}

TEST_SCOPE(a_large_file_is_mapped_and_neither_writing_nor_saving_over_it_does_harm)
{
    enum {
        COUNT = 1 << 24
    };
    struct path path = scratch_path("large.npy");
    clt_save(s, path.text, clt_arange_int(s, CLT_I32, 0, COUNT, 1));
    clt_tensor *written = clt_load(s, path.text), *old = clt_load(s, path.text);
    ck_assert(is_mapped(path.text));
    clt_fill(s, clt_select(s, written, 0, 5), -1);
    clt_sync(s, written);
    ASSERT_VALUES(s, clt_slice(s, written, 0, 4, 7, 1), 4, -1, 6);
    ASSERT_VALUES(s, clt_slice(s, clt_load(s, path.text), 0, 4, 7, 1), 4, 5, 6);

    clt_save(s, path.text, clt_slice(s, old, 0, -2, CLT_NONE, 1));
    ASSERT_VALUES(s, clt_load(s, path.text), COUNT - 2, COUNT - 1);
    ASSERT_VALUES(s, clt_sum(s, old, CLT_ALL_AXES, false), (COUNT - 1.0) * COUNT / 2);
    clt_wait(s);
    clt_clear(s);
    ck_assert(!is_mapped(path.text));
}

TEST_SCOPE(a_large_tensor_that_is_read_outlives_its_files_truncation)
{
    enum {
        COUNT = (1 << 24) + 12345
    };
    int32_t *values = malloc(COUNT * sizeof *values);
    for (int i = 0; i < COUNT; i++)
        values[i] = i;
    char header[59]; /* the data then starts at byte 68, which is aligned */
    snprintf(header, sizeof header, "{'descr':'i4', 'fortran_order':False, 'shape':(%d,)}", COUNT);
    struct path path = craft_npy("large.npy", 1, header, values, COUNT * sizeof *values);
    clt_file *file = clt_file_open(s, path.text);
    clt_tensor *x = clt_file_read(s, file, "");
    ck_assert(!is_mapped(path.text));
    clt_file_load(s, file, "");
    ck_assert(is_mapped(path.text));

    ck_assert_int_eq(truncate(path.text, 0), 0);
    ASSERT_BYTES(s, x, values, COUNT * sizeof *values);
    clt_file_load(s, file, "");
    ASSERT_ERROR(s, CLT_IO_ERROR, "has changed");
    clt_file_close(file);
    free(values);
}

TEST(a_read_that_threads_share_fails_if_the_file_ends_first)
{
    enum {
        BYTES = 5 << 20
    };
    struct path path = craft_text("short", "");
    ck_assert_int_eq(truncate(path.text, BYTES), 0);
    int descriptor = open(path.text, O_RDONLY);
    struct crew *crew = clt__crew_new();
    char *data = malloc(BYTES);
    ck_assert(clt__crew_read(crew, descriptor, data, BYTES, 0));
    ck_assert(!clt__crew_read(crew, descriptor, data, BYTES, 1) && errno == ENODATA);
    free(data);
    clt__crew_free(crew);
    close(descriptor);
}

/* ---- Samples. The expected values are NumPy's and the safetensors package's. */

static const struct sample {
    const char *file, *name;
    double first[4]; /* values, in row-major order */
} samples[] = {
    {"formats/ndarray-npy/example_c64_big_endian_fortran.npy", "", {0, 0, 1, -1}},
    {"formats/ndarray-npy/example_f64_big_endian_fortran.npy", "", {0, 1, 2, 3}},
    {"formats/npyio/data_float32_2x3_forder.npy", "", {0, 2, 4, 1}},
    {"formats/xtensor-io/compressed64.npz", "d3", {0, 1, 2, 3}},
    {"formats/xtensor-io/uncompressed64.npz", "d3", {0, 1, 2, 3}},
    {"formats/SafeTensors.jl/non_sharded/model.with_metadata.safetensors", "int16_35", {39, 47, 69, 18}},
};

TEST_SCOPE(samples_have_the_reference_values)
{
    struct path path;
    if (!has_dtype(s, CLT_F64))
        return;
    for (int i = 0; i < COUNT_OF(samples) && shared_path(&path, samples[i].file); i++) {
        clt_file *file = clt_file_open(s, path.text);
        double *values = read_doubles(s, clt_file_load(s, file, samples[i].name));
        for (int j = 0; j < 4; j++)
            ck_assert_msg(values[j] == samples[i].first[j], "%s has %g at %d", path.text, values[j], j);
        free(values);
        clt_file_close(file);
    }
}

static clt_scope *walk_scope;
static int walk_count;

static int load_all(const char *path, const struct stat *status UNUSED, int kind, struct FTW *walk UNUSED)
{
    if (kind != FTW_F || strstr(path, "LICENSE") || strstr(path, "SOURCES"))
        return 0;
    clt_scope *s = walk_scope;
    clt_file *file = clt_file_open(s, path);
    ASSERT_OK(s);
    for (int i = 0; i < clt_file_count(file); i++, walk_count++) {
        clt_tensor *x = clt_file_load(s, file, clt_file_name(file, i));
        if (clt_device_supports(clt_device_of(s), clt_file_dtype(file, i)))
            ASSERT_SHAPE(x, clt_file_shape(file, i));
        else
            ASSERT_ERROR(s, CLT_UNSUPPORTED_ERROR, clt_file_dtype_name(file, i));
        ASSERT_OK(s);
    }
    clt_file_close(file);
    return 0;
}

TEST_SCOPE(every_sample_loads_or_names_its_type)
{
    struct path folder;
    if (!shared_path(&folder, "formats"))
        return;
    walk_scope = s;
    ck_assert_int_eq(nftw(folder.text, load_all, 16, 0), 0);
    ck_assert_int_gt(walk_count, 0);
}
