/* The small steps that writers and readers of files share. A failure leaves its cause in errno. */
#ifndef CLT_BASE_DESCRIPTOR_H
#define CLT_BASE_DESCRIPTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Fails with ENODATA if the file ends first. */
bool clt__read_at(int descriptor, void *data, size_t size, uint64_t offset);

bool clt__write_all(int descriptor, const void *data, size_t size);

/* Makes what is missing of a directory and of those above it, for this user alone. */
bool clt__make_directories(const char *path);

/* Differs between calls and between processes, for the name of a temporary file. */
uint64_t clt__unique_number(void);

#endif
