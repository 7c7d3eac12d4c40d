/* NumPy's spellings of types, as an .npy header's descr has them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/file.h"
#include "io/writers.h"

#define WITH_LONG(dtype32, dtype64) (sizeof(long) == 8 ? (dtype64) : (dtype32))

/* What numpy.dtype takes besides codes like "f8" and names like "float64": a letter, or an alias. Those of
 * NumPy 1 are included. */
static const struct {
    clt_dtype dtype;
    const char *letters, *aliases[5];
} spellings[] = {
    {CLT_BOOL, "?", {"bool_", "bool8"}},
    {CLT_I8, "b", {"byte"}},
    {CLT_I16, "h", {"short"}},
    {CLT_I32, "i", {"intc"}},
    {CLT_I64, "q", {"longlong"}},
    {WITH_LONG(CLT_I32, CLT_I64), "lnp", {"long", "int", "int_", "intp", "int0"}},
    {CLT_U8, "B", {"ubyte"}},
    {CLT_U16, "H", {"ushort"}},
    {CLT_U32, "I", {"uintc"}},
    {CLT_U64, "Q", {"ulonglong"}},
    {WITH_LONG(CLT_U32, CLT_U64), "LNP", {"ulong", "uint", "uintp", "uint0"}},
    {CLT_F16, "e", {"half"}},
    {CLT_F32, "f", {"single"}},
    {CLT_F64, "d", {"double", "float", "float_"}},
    {CLT_C64, "F", {"csingle", "singlecomplex"}},
    {CLT_C128, "D", {"cdouble", "complex", "complex_", "cfloat"}},
};

char clt__npy_kind(clt_dtype dtype)
{
    /* The letter starts the type's name too: bool, int, uint, float, complex. */
    return (char)(dtype == CLT_BF16 ? 0 : clt__dtypes[dtype].name[0]);
}

static clt_dtype type_of_code(const char *code)
{
    if (!*code)
        return CLT_AUTO;
    for (int i = 0; !code[1] && i < COUNT_OF(spellings); i++)
        if (strchr(spellings[i].letters, *code))
            return spellings[i].dtype;
    char *end;
    long size = strtol(code + 1, &end, 10);
    for (clt_dtype dtype = 0; !*end && dtype < DTYPE_COUNT; dtype++)
        if (clt__npy_kind(dtype) == *code && clt__dtypes[dtype].size == size)
            return dtype;
    return CLT_AUTO;
}

static clt_dtype type_of_name(const char *name)
{
    for (clt_dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
        if (strcmp(name, clt__dtypes[dtype].name) == 0)
            return dtype;
    for (int i = 0; i < COUNT_OF(spellings); i++)
        for (int j = 0; j < COUNT_OF(spellings[i].aliases) && spellings[i].aliases[j]; j++)
            if (strcmp(name, spellings[i].aliases[j]) == 0)
                return spellings[i].dtype;
    return CLT_AUTO;
}

static const char *foreign_kind(char letter)
{
    static const char *const kinds[] = {"Oobject", "Ustr",        "Sbytes",       "Vvoid",
                                        "ffloat",  "Mdatetime64", "mtimedelta64", "ccomplex"};
    for (int i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i][0] == letter)
            return kinds[i] + 1;
    return "unknown";
}

void clt__take_npy_type(struct file_entry *entry, const char *descr)
{
    const char *code = descr + (*descr && strchr("<>|=", *descr));
    bool is_name = *code && code[1] >= 'a' && code[1] <= 'z';
    entry->big_endian = *descr == '>';
    /* As in NumPy, a name takes no byte order. */
    entry->dtype = is_name ? type_of_name(descr) : type_of_code(code);
    if (is_name)
        snprintf(entry->foreign, sizeof entry->foreign, "%s", descr);
    else
        snprintf(entry->foreign, sizeof entry->foreign, "%s (%.24s)", foreign_kind(*code), descr);
}
