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
