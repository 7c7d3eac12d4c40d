/* Loading LAPACK, and Fortran's way of calling it. */
#include "linalg/lapack.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "linalg/openblas.h"

#define MOST_ARGUMENTS 18

/* All of its parameters are pointers, and then the lengths of its strings, which have a pointer's size. So
 * one type serves all functions: on no platform does a callee mind further arguments. */
typedef void fortran_function(void *, void *, void *, void *, void *, void *, void *, void *, void *, void *,
                              void *, void *, void *, void *, void *, void *, void *, void *);

/* The library stays loaded, as its threads do, so opening it again is only a lookup. */
static void *open_library(const struct settings *settings)
{
    int flags = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE;
    if (settings->lapack)
        return strcmp(settings->lapack, "none") == 0 ? NULL : dlopen(settings->lapack, flags);
    void *library = clt__open_openblas(flags);
    return library ? library : dlopen("liblapack.so.3", flags);
}

static fortran_function *find_function(clt_scope *s, const char *symbol)
{
    void *library = open_library(clt__settings(s)), *address = library ? dlsym(library, symbol) : NULL;
    if (library)
        dlclose(library);
    fortran_function *function;
    memcpy(&function, &address, sizeof function);
    return function;
}

static void invoke(fortran_function *function, void *const *a)
{
    function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], a[14],
             a[15], a[16], a[17]);
}

/* A LAPACK for 64-bit integers may have the usual names. It writes twice the bytes when asked its version. */
static bool has_wide_integers(clt_scope *s)
{
    fortran_function *get_version = find_function(s, "ilaver_");
    _Alignas(int64_t) int parts[3][2] = {{-1, -1}};
    if (get_version)
        invoke(get_version, (void *[MOST_ARGUMENTS]){parts[0], parts[1], parts[2]});
    return parts[0][1] != -1;
}

bool clt__has_lapack(clt_scope *s)
{
    const char *named = clt__settings(s)->lapack;
    bool loads = find_function(s, "dgeev_");
    if (!named || strcmp(named, "none") == 0)
        return loads;
    const char *flaw = !loads                 ? "which is no LAPACK that loads"
                       : has_wide_integers(s) ? "whose integers have 64 bits, not 32"
                                              : NULL;
    return !flaw ||
           clt__fail(s, CLT_UNSUPPORTED_ERROR, "the setting lapack names \"%.200s\", %s", named, flaw);
}

bool clt__require_lapack(clt_scope *s)
{
    return clt__has_lapack(s) ||
           clt__fail(
               s, CLT_UNSUPPORTED_ERROR,
               "needs LAPACK: install libopenblas0 (Debian, Ubuntu) or openblas (Fedora, conda), or name a "
               "library with the setting lapack");
}

enum {
    WORK,
    REAL_WORK,
    INTEGER_WORK,
    WORK_KINDS
};

struct call {
    int count, letters, info;
    void *arguments[MOST_ARGUMENTS];
    union {
        int number;
        char letter;
    } held[MOST_ARGUMENTS];
    struct {
        int place, length; /* `place` among the arguments, or 0 if the function has no such array */
        union {
            float single[2];
            double wide[2];
            int integer;
        } answer;
    } work[WORK_KINDS];
};

static void add_work(struct call *call, int kind, bool with_length)
{
    call->work[kind].place = call->count;
    call->work[kind].length = -1;
    call->arguments[call->count++] = &call->work[kind].answer;
    if (with_length)
        call->arguments[call->count++] = &call->work[kind].length;
}

static void add_argument(struct call *call, char letter, bool is_complex, va_list *given)
{
    if (letter == 'c' || letter == 'i') {
        if (letter == 'c')
            call->held[call->count].letter = (char)va_arg(*given, int);
        else
            call->held[call->count].number = (int)va_arg(*given, int64_t);
        call->arguments[call->count] = &call->held[call->count];
        call->count++;
        call->letters += letter == 'c';
    } else if (letter >= 'a') {
        void *pointer = va_arg(*given, void *);
        if (letter == 'p' || (letter == 'z') == is_complex)
            call->arguments[call->count++] = pointer;
    } else if (letter == 'W') {
        add_work(call, WORK, true);
    } else if (letter == 'I' || letter == 'J') {
        add_work(call, INTEGER_WORK, letter == 'I');
    } else if (is_complex) {
        add_work(call, REAL_WORK, letter == 'R');
    }
}

/* A size that came as a float may have been rounded down. */
static bool allocate_work(struct call *call, int kind, clt_dtype dtype)
{
    clt_dtype real = clt__dtypes[dtype].real;
    double wanted = kind == INTEGER_WORK ? call->work[kind].answer.integer
                    : real == CLT_F32    ? call->work[kind].answer.single[0] * (1 + 0x1p-22)
                                         : call->work[kind].answer.wide[0];
    call->work[kind].length = wanted < INT_MAX ? (int)wanted + 1 : INT_MAX;
    size_t size = kind == INTEGER_WORK ? sizeof(int) : (size_t)clt__dtypes[kind == WORK ? dtype : real].size;
    return (call->arguments[call->work[kind].place] = malloc((size_t)call->work[kind].length * size));
}

int clt__call_lapack(clt_scope *s, clt_dtype dtype, const char *name, const char *signature, ...)
{
    bool is_complex = has_kind(dtype, KIND_COMPLEX);
    const char *family = !is_complex                   ? name
                         : strncmp(name, "sy", 2) == 0 ? "he"
                         : strncmp(name, "or", 2) == 0 ? "un"
                                                       : name;
    char symbol[16];
    (void)snprintf(symbol, sizeof symbol, "%c%.2s%.8s_", "sdcz"[dtype - CLT_F32], family, name + 2);
    fortran_function *function = clt_error(s) ? NULL : find_function(s, symbol);
    if (!function) {
        clt__fail(s, CLT_UNSUPPORTED_ERROR, "LAPACK has no function %s", symbol);
        return 0;
    }

    struct call call = {0};
    va_list given;
    va_start(given, signature);
    for (const char *letter = signature; *letter; letter++)
        add_argument(&call, *letter, is_complex, &given);
    va_end(given);
    call.arguments[call.count++] = &call.info;
    while (call.letters--)
        call.arguments[call.count++] = (void *)1; /* NOLINT(performance-no-int-to-ptr): a string's length */

    if (call.work[WORK].place)
        invoke(function, call.arguments);
    bool has_room = true;
    for (int kind = 0; kind < WORK_KINDS; kind++)
        has_room &= !call.work[kind].place || allocate_work(&call, kind, dtype);
    if (has_room)
        invoke(function, call.arguments);
    else
        clt__fail_to_allocate(s);
    for (int kind = 0; kind < WORK_KINDS; kind++)
        if (call.work[kind].place)
            free(call.arguments[call.work[kind].place]);
    if (call.info < 0)
        clt__fail(s, CLT_UNSUPPORTED_ERROR, "LAPACK's %s refuses its argument %d", symbol, -call.info);
    return call.info < 0 ? 0 : call.info;
}
