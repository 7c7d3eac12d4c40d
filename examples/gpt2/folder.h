/* The files in a model's folder, and reporting what is wrong through a scope's error. */
#ifndef GPT2_FOLDER_H
#define GPT2_FOLDER_H

#include <cltensor.h>
#include <jansson.h>

/* clt_fail with a format. Returns false. */
bool fail(clt_scope *s, clt_status status, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* calloc, which fails the scope if it returns NULL. */
void *allocate(clt_scope *s, size_t count, size_t size);

/* The caller closes or releases the result, which is NULL on failure. */
clt_file *open_tensors(clt_scope *s, const char *folder, const char *name);
json_t *read_json(clt_scope *s, const char *folder, const char *name);

#endif
