/* The files in a model's folder, and reporting what is wrong through a scope's error. */
#include "folder.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define PATH_BYTES 4096

bool fail(clt_scope *s, clt_status status, const char *format, ...)
{
    char message[PATH_BYTES + 256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    clt_fail(s, status, message);
    return false;
}

void *allocate(clt_scope *s, size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        fail(s, CLT_MEMORY_ERROR, "the host is out of memory");
    return memory;
}

static bool join(clt_scope *s, char *path, const char *folder, const char *name)
{
    return snprintf(path, PATH_BYTES, "%s/%s", folder, name) < PATH_BYTES ||
           fail(s, CLT_IO_ERROR, "the folder's name is too long");
}

clt_file *open_tensors(clt_scope *s, const char *folder, const char *name)
{
    char path[PATH_BYTES];
    return join(s, path, folder, name) ? clt_file_open(s, path) : NULL;
}

void save_tensors(clt_scope *s, const char *folder, const char *name, int count, const char *const *names,
                  clt_tensor *const *tensors, const char *const *metadata)
{
    char path[PATH_BYTES];
    if (join(s, path, folder, name))
        clt_save_many(s, path, CLT_FILE_SAFETENSORS, count, names, tensors, metadata);
}

void copy_json(clt_scope *s, const char *from, const char *to, const char *name)
{
    char path[PATH_BYTES];
    json_t *json = read_json(s, from, name);
    if (json && join(s, path, to, name) && json_dump_file(json, path, JSON_INDENT(2)) != 0)
        fail(s, CLT_IO_ERROR, "%s cannot be written", path);
    json_decref(json);
}

json_t *read_json(clt_scope *s, const char *folder, const char *name)
{
    char path[PATH_BYTES];
    if (!join(s, path, folder, name))
        return NULL;
    json_error_t error;
    json_t *json = json_load_file(path, 0, &error);
    if (!json && json_error_code(&error) == json_error_cannot_open_file)
        fail(s, CLT_IO_ERROR, "%s", error.text);
    else if (!json)
        fail(s, CLT_IO_ERROR, "%s: line %d: %s", path, error.line, error.text);
    return json;
}

bool has_text(const json_t *object, const char *key, const char *text)
{
    const char *found = json_string_value(json_object_get(object, key));
    return found && strcmp(found, text) == 0;
}

int64_t integer_or(const json_t *object, const char *key, int64_t otherwise)
{
    const json_t *found = json_object_get(object, key);
    return json_is_integer(found) ? json_integer_value(found) : otherwise;
}
