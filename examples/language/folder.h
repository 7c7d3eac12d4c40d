/* The files in a model's folder, and reporting what is wrong through a scope's error. */
#ifndef LANGUAGE_FOLDER_H
#define LANGUAGE_FOLDER_H

#include <cltensor.h>
#include <jansson.h>

/* clt_fail with a format. Returns false. */
bool fail(clt_scope *s, clt_status status, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* calloc, which fails the scope if it returns NULL. */
void *allocate(clt_scope *s, size_t count, size_t size);

/* The caller closes or releases the result, which is NULL on failure. */
clt_file *open_tensors(clt_scope *s, const char *folder, const char *name);
json_t *read_json(clt_scope *s, const char *folder, const char *name);

void save_tensors(clt_scope *s, const char *folder, const char *name, int count, const char *const *names,
                  clt_tensor *const *tensors, const char *const *metadata);
void copy_json(clt_scope *s, const char *from, const char *to, const char *name);

/* Members of a JSON object, which may be NULL. */
bool has_text(const json_t *object, const char *key, const char *text);
int64_t integer_or(const json_t *object, const char *key, int64_t otherwise);

#endif
