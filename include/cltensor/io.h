/* Printing a tensor, and loading and saving one. <cltensor/files.h> has files of many tensors.
 *
 * Printing and saving compute their tensor and wait. Saving is atomic: whatever goes wrong, the path holds
 * the whole old file or the whole new one. */
#ifndef CLTENSOR_IO_H
#define CLTENSOR_IO_H

#include <cltensor/types.h>
#include <stdio.h>

/* The tensor of an .npy file, or of any other file that clt_file_open reads if it holds only one. It is on
 * the host; Fortran order gives column-major strides. clt_file_load says when a file is mapped, and
 * clt_file_read never maps one. */
CLT_API clt_tensor *clt_load(clt_scope *s, const char *path);

/* Writes `x` as an .npy file. Refuses bf16, which NumPy lacks, and the extension of a well-known other
 * format, such as .npz, .csv or .png. */
CLT_API clt_status clt_save(clt_scope *s, const char *path, clt_tensor *x);

/* Writes `x` and a newline as NumPy's print would, in any locale. Of more than 1,000 elements, only three at
 * each end of each axis are read and shown; refuses a shape for which those are more than 2^20. */
CLT_API clt_status clt_print(clt_scope *s, clt_tensor *x, FILE *stream);

/* The same layout, with no final newline. With a `name`, NumPy's repr instead: "name([1, 2], dtype=int32)".
 * Like snprintf, writes at most `capacity` bytes to `text` and returns the whole length; 0 on failure. */
CLT_API size_t clt_format(clt_scope *s, clt_tensor *x, const char *name, char *text, size_t capacity);

#endif
