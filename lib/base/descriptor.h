/* Whole reads and writes on file descriptors. A failure leaves its cause in errno. */
#ifndef CLT_BASE_DESCRIPTOR_H
#define CLT_BASE_DESCRIPTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Fails with ENODATA if the file ends first. */
bool clt__read_at(int descriptor, void *data, size_t size, uint64_t offset);

bool clt__write_all(int descriptor, const void *data, size_t size);

/* Differs between calls and between processes, for the name of a temporary file. */
uint64_t clt__unique_number(void);

#endif
