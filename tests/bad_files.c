/* A bad file gets a quick error that names it and the cause. */
#include "crafted.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void assert_refused(clt_scope *s, struct path path, clt_status status, const char *cause)
{
    ck_assert_ptr_null(clt_load(s, path.text));
    ck_assert_msg(strstr(clt_error_message(s), path.text), "%s", clt_error_message(s));
    ASSERT_ERROR(s, status, cause);
}

struct bad_header {
    const char *header;
    size_t data_size;
    clt_status status;
    const char *cause;
};

#define NPY(descr, shape) "{'descr': " descr ", 'fortran_order': False, 'shape': " shape "}"
#define EIGHT_ONES "1,1,1,1,1,1,1,1,"
#define RANK_33 EIGHT_ONES EIGHT_ONES EIGHT_ONES EIGHT_ONES "1"

static const struct bad_header bad_npy[] = {
    {NPY("'<f4'", "(3,)"), 11, CLT_IO_ERROR,
     "truncated: shape (3,) of float32 needs 12 bytes, but the data has 11"},
    {NPY("'<f4'", "(3,)"), 16, CLT_IO_ERROR, "needs 12 bytes, but the data has 16"},
    {NPY("'<f4'", "(1000000000000,)"), 4, CLT_IO_ERROR, "truncated"},
    {NPY("'<f4'", "(4294967296, 4294967296)"), 0, CLT_IO_ERROR, "overflows"},
    {NPY("'<f4'", "(99999999999999999999,)"), 0, CLT_IO_ERROR, "overflows"},
    {NPY("'<f4'", "(" RANK_33 ")"), 4, CLT_UNSUPPORTED_ERROR, "more than 32 axes"},
    {NPY("'<f4'", "(-1,)"), 4, CLT_IO_ERROR, "header"},
    {NPY("'<f4'", "(1 1)"), 4, CLT_IO_ERROR, "header"},
    {NPY("'<f4'", "()") "x", 4, CLT_IO_ERROR, "header"},
    {NPY("[('a', '<f4')", "()"), 4, CLT_IO_ERROR, "header"},
    {"{'descr': '<f4', 'shape': ()}", 4, CLT_IO_ERROR, "header"},
    {"{'descr': '<f4', 'shape': (), 'shape': ()}", 4, CLT_IO_ERROR, "header"},
    {"{'descr': '<f4\\", 4, CLT_IO_ERROR, "header"},
    {NPY("'|O'", "(2,)"), 99, CLT_UNSUPPORTED_ERROR, "object (|O)"},
    {NPY("'<U5'", "()"), 20, CLT_UNSUPPORTED_ERROR, "str (<U5)"},
    {NPY("'<f16'", "()"), 16, CLT_UNSUPPORTED_ERROR, "<f16"},
    {NPY("'datetime64[ns]'", "()"), 8, CLT_UNSUPPORTED_ERROR, "the type datetime64[ns] is"},
    {NPY("''", "()"), 2, CLT_UNSUPPORTED_ERROR, "unknown"},
    {NPY("[('a]', '<f4'), ('b', [('c', '|u1')])]", "()"), 5, CLT_UNSUPPORTED_ERROR, "structured"},
};

TEST_SCOPE(bad_npy_headers)
{
    for (const struct bad_header *bad = bad_npy; bad < bad_npy + COUNT_OF(bad_npy); bad++)
        assert_refused(s, craft_npy("bad", 1, bad->header, NULL, bad->data_size), bad->status, bad->cause);
    assert_refused(s, craft_npy("bad", 4, NPY("'<f4'", "()"), NULL, 4), CLT_UNSUPPORTED_ERROR, "version 4.0");
}

#define ENTRY(name, dtype, shape, offsets) \
    "\"" name "\":{\"dtype\":\"" dtype "\",\"shape\":[" shape "],\"data_offsets\":[" offsets "]}"

static const struct bad_header bad_safetensors[] = {
    {"{" ENTRY("a", "U8", "4", "0,4") "," ENTRY("b", "U8", "4", "2,6") "}", 6, CLT_IO_ERROR,
     "\"a\" and \"b\" overlap"},
    {"{" ENTRY("a", "U8", "4", "0,4") "}", 3, CLT_IO_ERROR, "tensor \"a\": its offsets leave the file"},
    {"{" ENTRY("a", "U8", "1", "1,2") "}", 2, CLT_IO_ERROR, "from offset 0 to 1 belongs to no tensor"},
    {"{" ENTRY("a", "U8", "1", "0,1") "}", 2, CLT_IO_ERROR, "from offset 1 to 2 belongs to no tensor"},
    {"{" ENTRY("a", "F32", "2", "0,4") "}", 4, CLT_IO_ERROR, "needs 8 bytes, but the data has 4"},
    {"{" ENTRY("a", "F32", "4611686018427387904", "0,0") "}", 0, CLT_IO_ERROR, "overflows"},
    {"{" ENTRY("a", "U8", "-1", "0,1") "}", 1, CLT_IO_ERROR, "shape is not a list of sizes"},
    {"{" ENTRY("a", "U8", "1.0", "0,1") "}", 1, CLT_IO_ERROR, "shape is not a list of sizes"},
    {"{" ENTRY("a", "U8", RANK_33, "0,1") "}", 1, CLT_UNSUPPORTED_ERROR, "more than 32 axes"},
    {"{" ENTRY("a", "U8", "1", "1,0") "}", 1, CLT_IO_ERROR, "not a start and an end"},
    {"{" ENTRY("a", "U8", "1", "1") "}", 1, CLT_IO_ERROR, "not a start and an end"},
    {"{" ENTRY("a", "U8", "1", "0,1") "," ENTRY("a", "U8", "1", "1,2") "}", 2, CLT_IO_ERROR, "duplicate"},
    {"{\"a\":7}", 0, CLT_IO_ERROR, "dtype is not a string"},
    {"{\"__metadata__\":{\"k\":1}}", 0, CLT_IO_ERROR,
     "not an object of strings: the value of \"k\" is not text"},
    {"{\"__metadata__\":[]}", 0, CLT_IO_ERROR, "not an object of strings"},
    {"{" ENTRY("a\\u0000", "U8", "1", "0,1") "}", 1, CLT_IO_ERROR,
     "a name or a key in the safetensors header holds"},
    {"{" ENTRY("a", "U8\\u0000", "1", "0,1") "}", 1, CLT_IO_ERROR, "dtype is not a string"},
    {"{\"a\":", 0, CLT_IO_ERROR, "not valid JSON"},
};

TEST_SCOPE(bad_safetensors_headers)
{
    for (const struct bad_header *bad = bad_safetensors; bad < bad_safetensors + COUNT_OF(bad_safetensors);
         bad++)
        assert_refused(s, craft_safetensors("bad", bad->header, NULL, bad->data_size), bad->status,
                       bad->cause);
}

TEST_SCOPE(a_header_past_its_limit_is_refused_unread)
{
    struct path path = scratch_path("bad");
    write_file(path.text, "\x01\xe1\xf5\x05\0\0\0\0{", 9);
    ck_assert_int_eq(truncate(path.text, 100000009), 0);
    assert_refused(s, path, CLT_IO_ERROR, "100000001 bytes is past the limit of 100 MB");
    write_file(path.text, "\xff\xff\xff\xff\xff\xff\xff\xff{}", 10);
    assert_refused(s, path, CLT_IO_ERROR, "past the limit of 100 MB");
    write_file(path.text, "\x93NUMPY\2\0\xff\xff\xff\xff{}", 14);
    assert_refused(s, path, CLT_IO_ERROR, "past the limit of 1 MiB");
}

TEST_SCOPE(other_things_are_called_what_they_are)
{
    assert_refused(s, scratch_path("absent"), CLT_IO_ERROR, "No such file");
    assert_refused(s, scratch_path("."), CLT_IO_ERROR, "is a directory");
    assert_refused(s, craft_text("bad", ""), CLT_IO_ERROR, "is empty");
    assert_refused(s, craft_text("bad", "<!DOCTYPE html>"), CLT_IO_ERROR, "not an .npy, .npz or safetensors");
    assert_refused(s, craft_text("bad", "{\"n_layer\": 12}"), CLT_IO_ERROR, "no weight_map");
    assert_refused(s, craft_text("bad", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 5\n"),
                   CLT_IO_ERROR, "Git LFS pointer");
    ck_assert_int_eq(mkfifo(scratch_path("pipe").text, 0600), 0);
    assert_refused(s, scratch_path("pipe"), CLT_IO_ERROR, "not a regular file");
    clt_load(s, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "NULL");
    clt_file_load(s, NULL, "x");
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "NULL");
}

#define BYTES(literal) literal, sizeof(literal) - 1

static const struct {
    const char *start;
    size_t size;
    const char *cause;
} foreign_files[] = {
    {BYTES("GGUF\3\0\0\0{\0\0\0\0\0\0\0"), "is a GGUF model"},
    {BYTES("GGUF is a format\n"), "is text"},
    {BYTES("\10\10\22\7pytorch\32\0052.1.0:"), "is an ONNX model"},
    {BYTES("\10\12:\201\1\n\16\n\1x"), "is an ONNX model"},
    {BYTES("\x89HDF\r\n\x1a\n\0\0\0\0"), "is an HDF5 file"},
    {BYTES("\x1f\x8b\10\0\0\0\0\0\0\3"), "gzip"},
    {BYTES("\xff\xfe{\0\"\0w\0e\0"), "is UTF-16 text"},
    {BYTES("\x89PNG\r\n\x1a\n{\1\2\3"), "is not an .npy"},
};

TEST_SCOPE(other_formats_are_named)
{
    struct path path = scratch_path("bad");
    for (int i = 0; i < COUNT_OF(foreign_files); i++) {
        write_file(path.text, foreign_files[i].start, foreign_files[i].size);
        assert_refused(s, path, CLT_IO_ERROR, foreign_files[i].cause);
    }
}

TEST_SCOPE(text_is_called_text_wherever_it_has_a_brace)
{
    const char *starts[] = {"x", "[", "größe", "gr\xf6\xdf", "\xef\xbb\xbf#"};
    for (int i = 0; i < COUNT_OF(starts); i++) {
        for (int place = 0; place < 16; place++) {
            char text[64];
            snprintf(text, sizeof text, "%-*s{\"a\": 1}\r\n", place, starts[i]);
            assert_refused(s, craft_text("bad", text), CLT_IO_ERROR, "is text, not an .npy");
        }
    }
}

TEST_SCOPE(a_shard_must_be_in_the_folder_and_hold_its_tensor)
{
    ck_assert_int_eq(mkdir(scratch_path("model").text, 0700), 0);
    struct path outside = craft_safetensors("outside", "{" ENTRY("a", "U8", "", "0,1") "}", NULL, 1);
    craft_safetensors("model/other", "{" ENTRY("b", "U8", "", "0,1") "}", NULL, 1);
    craft_text("model/pointer", "version https://git-lfs.github.com/spec/v1\n");
    const char *cases[][2] = {
        {"../outside", "leaves the index's folder"},
        {".//../outside", "leaves the index's folder"},
        {outside.text, "leaves the index's folder"},
        {"other", "shard \"other\": lacks the tensor \"a\""},
        {"absent", "shard \"absent\": No such file"},
        {"pointer", "Git LFS pointer"},
        {"index", "is not a safetensors file"},
        {"other\\u0000", "the shard of \"a\" is not a file's name"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        char index[sizeof outside + 64];
        snprintf(index, sizeof index, "{\"weight_map\": {\"a\": \"%s\"}}", cases[i][0]);
        assert_refused(s, craft_text("model/index", index), CLT_IO_ERROR, cases[i][1]);
    }
}

/* The bytes of a good file of one tensor, which the caller frees. */
static char *good_file(clt_scope *s, clt_file_format format, size_t *size)
{
    struct path path = scratch_path("good");
    clt_tensor *x = VECTOR(s, CLT_I16, 1, 2, 3);
    if (format == CLT_FILE_NPY)
        clt_save(s, path.text, x);
    else
        clt_save_many(s, path.text, format, 1, (const char *[]){"x"}, &x, NULL);
    return read_file(path.text, size);
}

TEST_SCOPE(every_truncation_is_an_error)
{
    struct path path = scratch_path("bad");
    for (clt_file_format format = CLT_FILE_NPY; format <= CLT_FILE_SAFETENSORS; format++) {
        size_t size;
        char *whole = good_file(s, format, &size);
        for (size_t length = 1; length < size; length++) {
            write_file(path.text, whole, length);
            assert_refused(s, path, CLT_IO_ERROR, "truncated");
        }
        free(whole);
    }
}

TEST_SCOPE(no_altered_byte_crashes_and_an_archive_never_gives_wrong_values)
{
    struct path path = scratch_path("bad");
    uint64_t random = 1;
    for (clt_file_format format = CLT_FILE_NPY; format <= CLT_FILE_SAFETENSORS; format++) {
        size_t size;
        char *whole = good_file(s, format, &size);
        for (size_t i = 0; i < 2 * size * (size_t)test_scale(); i++) {
            char flip = (char)random_between(&random, 1, 255);
            whole[i % size] ^= flip;
            write_file(path.text, whole, size);
            whole[i % size] ^= flip;
            clt_tensor *x = clt_load(s, path.text);
            ck_assert_int_ne(clt_error(s), CLT_MEMORY_ERROR);
            ck_assert(!x == (clt_error(s) != CLT_OK));
            if (x && (format == CLT_FILE_NPZ || format == CLT_FILE_NPZ_COMPRESSED))
                ASSERT_VALUES(s, x, 1, 2, 3);
            clt_clear_error(s);
        }
        free(whole);
    }
}

TEST_SCOPE(a_member_cannot_claim_more_than_the_archive_could_hold)
{
    size_t size;
    char *archive = good_file(s, CLT_FILE_NPZ_COMPRESSED, &size);
    char *directory = memmem(archive, size, "PK\1\2", 4);
    memcpy(directory + 24, &(uint32_t){4000000000}, 4); /* the uncompressed size */
    write_file(scratch_path("bad").text, archive, size);
    assert_refused(s, scratch_path("bad"), CLT_IO_ERROR, "claims 4000000000 bytes");
    free(archive);
}
