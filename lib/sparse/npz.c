/* Reads the files of scipy.sparse.save_npz: archives with a `format`, a `shape`, `data`, and the arrays of
 * that format. */
#include <inttypes.h>
#include <string.h>

#include "io/file.h"
#include "io/report.h"
#include "scope/scope.h"
#include "sparse/checks.h"
#include "sparse/matrix.h"

#define FORMAT_LETTERS 3

struct saved {
    clt_file *file;
    clt_dims shape;
    clt_tensor *data;
};

static clt_tensor *array(clt_scope *s, const struct saved *saved, const char *name)
{
    return clt_file_read(s, saved->file, name);
}

static clt_csr *compressed(clt_scope *s, const struct saved *saved, clt_tensor *data, clt_dims shape)
{
    clt_tensor *indices = array(s, saved, "indices"), *indptr = array(s, saved, "indptr");
    return clt_csr_from_parts(s, data, indices, indptr, shape);
}

static clt_csr *from_csr(clt_scope *s, const struct saved *saved)
{
    return compressed(s, saved, saved->data, saved->shape);
}

/* Its arrays are those of the transpose in CSR form. */
static clt_csr *from_csc(clt_scope *s, const struct saved *saved)
{
    clt_csr *transpose = compressed(s, saved, saved->data, CLT_DIMS(saved->shape.at[1], saved->shape.at[0]));
    clt_csr *a = clt_csr_transpose(s, transpose);
    clt_csr_release(transpose);
    return a;
}

static clt_csr *from_coo(clt_scope *s, const struct saved *saved)
{
    clt_tensor *coordinates[2] = {NULL, NULL};
    if (clt_file_find(saved->file, "coords") >= 0) {
        clt_unstack(s, array(s, saved, "coords"), 0, 2, coordinates);
    } else {
        coordinates[0] = array(s, saved, "row");
        coordinates[1] = array(s, saved, "col");
    }
    return clt_csr_from_coordinates(s, saved->data, coordinates[0], coordinates[1], saved->shape);
}

/* Along one axis of the matrix, the coordinate of each element of the blocks, whose own are `of_blocks`. */
static clt_tensor *within_blocks(clt_scope *s, clt_tensor *of_blocks, clt_dims blocks, int axis)
{
    int64_t size = blocks.at[1 + axis];
    clt_tensor *corners = clt_reshape(s, clt__convert(s, of_blocks, CLT_I64), CLT_DIMS(blocks.at[0], 1, 1));
    clt_tensor *steps = clt__iota(s, axis ? CLT_DIMS(size) : CLT_DIMS(size, 1));
    clt_tensor *coordinates = clt_add(s, clt_multiply(s, corners, clt_int(s, size)), steps);
    return clt_ravel(s, clt_broadcast_to(s, coordinates, blocks));
}

/* A CSR matrix whose entries are dense blocks. */
static clt_csr *from_bsr(clt_scope *s, const struct saved *saved)
{
    clt_dims blocks = clt_shape_of(saved->data), shape = saved->shape;
    if (blocks.count != 3 || !blocks.at[1] || !blocks.at[2] || shape.at[0] % blocks.at[1] ||
        shape.at[1] % blocks.at[2])
        return clt__fail(s, CLT_SHAPE_ERROR, "data of shape %s is no list of blocks that tile the shape %s",
                         SHAPE_TEXT(saved->data), clt__shape_text(shape).text);
    clt_csr *outline = compressed(s, saved, clt_zeros(s, CLT_BOOL, CLT_DIMS(blocks.at[0])),
                                  CLT_DIMS(shape.at[0] / blocks.at[1], shape.at[1] / blocks.at[2]));
    clt_tensor *rows = within_blocks(s, clt_csr_rows(s, outline), blocks, 0);
    clt_tensor *columns = within_blocks(s, clt_csr_indices(s, outline), blocks, 1);
    clt_csr_release(outline);
    return clt_csr_from_coordinates(s, clt_ravel(s, saved->data), rows, columns, shape);
}

/* data[d, j] stands in row j - offsets[d] of column j. As in SciPy, zeros are left out, and so is what lies
 * outside. */
static clt_csr *from_dia(clt_scope *s, const struct saved *saved)
{
    clt_tensor *offsets = array(s, saved, "offsets");
    if (!clt__check_integers(s, offsets, "offsets"))
        return NULL;
    clt_dims lines = clt_shape_of(saved->data);
    if (lines.count != 2 || lines.at[0] != offsets->size)
        return clt__fail(s, CLT_SHAPE_ERROR,
                         "data of shape %s does not have a row for each of %" PRId64 " offsets",
                         SHAPE_TEXT(saved->data), offsets->size);
    clt_tensor *columns = clt_broadcast_to(s, clt__iota(s, CLT_DIMS(lines.at[1])), lines);
    clt_tensor *rows =
        clt_subtract(s, columns, clt_expand_dims(s, clt__convert(s, offsets, CLT_I64), CLT_DIMS(1)));
    /* As a u64, a negative row is past the end too. */
    clt_tensor *kept = clt_less(s, clt_astype(s, rows, CLT_U64), clt_int(s, saved->shape.at[0]));
    kept = clt_logical_and(s, kept, clt_less(s, columns, clt_int(s, saved->shape.at[1])));
    kept = clt_logical_and(s, kept, clt_astype(s, saved->data, CLT_BOOL));
    clt_tensor *parts[] = {saved->data, rows, columns};
    for (int i = 0; i < COUNT_OF(parts); i++)
        parts[i] = clt_masked_select(s, parts[i], kept);
    return clt_csr_from_coordinates(s, parts[0], parts[1], parts[2], saved->shape);
}

static const struct format {
    const char *name;
    clt_csr *(*convert)(clt_scope *s, const struct saved *saved);
} formats[] = {{"csr", from_csr}, {"csc", from_csc}, {"coo", from_coo}, {"bsr", from_bsr}, {"dia", from_dia}};

/* Its name is a string of bytes, or from some versions of SciPy one of UTF-32. */
static const struct format *read_format(clt_scope *s, clt_file *file)
{
    int index = clt_file_find(file, "format");
    if (index < 0 || !file->archive)
        return clt__fail(s, CLT_IO_ERROR, "is not from scipy.sparse.save_npz, since it names no format");
    const struct file_entry *entry = &file->entries[index];
    char text[4 * FORMAT_LETTERS] = "", name[FORMAT_LETTERS + 1] = "";
    struct error error;
    expect_report(&error);
    bool fits = entry->offset && (entry->bytes == FORMAT_LETTERS || entry->bytes == sizeof text);
    if (fits && !clt__read_member(file, entry, text, &error))
        return report(s, file->path, &error);
    for (size_t at = 0, length = 0; at < sizeof text && length < FORMAT_LETTERS; at++)
        if (text[at])
            name[length++] = text[at];
    for (int i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(name, formats[i].name) == 0)
            return &formats[i];
    return clt__fail(s, CLT_IO_ERROR, "its format is none of csr, csc, coo, bsr and dia");
}

static bool read_shape(clt_scope *s, struct saved *saved)
{
    clt_tensor *sizes = array(s, saved, "shape");
    if (!clt__check_integers(s, sizes, "shape"))
        return false;
    if (sizes->size != 2)
        return clt__fail(s, CLT_UNSUPPORTED_ERROR, "holds an array of rank %" PRId64 ", not a matrix",
                         sizes->size);
    saved->shape.count = 2;
    clt_read(s, clt__convert(s, sizes, CLT_I64), saved->shape.at, 2 * sizeof *saved->shape.at);
    return clt__check_sparse_shape(s, saved->shape);
}

/* What follows "label: " at the start of a message, or else all of it. */
static const char *after_label(const char *message, const char *label)
{
    size_t length = strlen(label);
    return strncmp(message, label, length) == 0 && strncmp(message + length, ": ", 2) == 0
               ? message + length + 2
               : message;
}

/* Puts the path before the cause, unless it is there. Arrays that are missing or do not fit together are the
 * file's fault, and not the caller's. */
static void blame_file(clt_scope *s, const char *path)
{
    struct error failure = worker_of(s)->error;
    if (failure.status == CLT_MEMORY_ERROR || failure.status == CLT_DEVICE_ERROR)
        return;
    const char *cause = after_label(after_label(failure.message, failure.call), path);
    clt_clear_error(s);
    clt__fail(s, failure.status == CLT_UNSUPPORTED_ERROR ? failure.status : CLT_IO_ERROR, PATH_FORMAT ": %s",
              path, cause);
}

static clt_csr *load(clt_scope *s, const char *path)
{
    struct saved saved = {.file = clt__check_may_read(s) ? clt__open_file(s, path) : NULL};
    if (!saved.file)
        return NULL;
    const struct format *format = read_format(s, saved.file);
    saved.data = format && read_shape(s, &saved) ? array(s, &saved, "data") : NULL;
    clt_csr *a = saved.data ? format->convert(s, &saved) : NULL;
    if (!a)
        blame_file(s, path);
    clt_file_close(saved.file);
    return a;
}

clt_csr *clt_csr_load(clt_scope *s, const char *path)
{
    return ENTER_BARE(s) ? clt__leave_with_matrix(s, load(s, path)) : NULL;
}
