/* Loading good files: crafted ones, and samples that other libraries wrote. */
#include "crafted.h"

#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
    if (!clt_device_supports(clt_device_of(s), CLT_F64))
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
