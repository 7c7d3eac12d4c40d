/* Type promotion, and elementwise operations under it. */
#include "ops/promote.h"

#include "base/numbers.h"
#include "base/text.h"

/* A type of a lower category gives way to one of a higher. */
enum category {
    BOOLS,
    INTEGERS,
    FLOATS,
    COMPLEX_NUMBERS
};

static enum category category_of(clt_dtype dtype)
{
    if (has_kind(dtype, KIND_INEXACT))
        return has_kind(dtype, KIND_COMPLEX) ? COMPLEX_NUMBERS : FLOATS;
    return dtype == CLT_BOOL ? BOOLS : INTEGERS;
}

static clt_dtype type_with(enum kind kind, int64_t size)
{
    for (int dtype = 0; dtype < DTYPE_COUNT; dtype++)
        if (clt__dtypes[dtype].kind == kind && clt__dtypes[dtype].size == size)
            return (clt_dtype)dtype;
    return CLT_AUTO;
}

/* The bytes of the smallest type of `kind` that holds all the values of `dtype`. */
static int size_as(enum kind kind, clt_dtype dtype)
{
    return clt__dtypes[dtype].size * (clt__dtypes[dtype].kind == kind ? 1 : 2);
}

clt_dtype clt_promote_types(clt_dtype a, clt_dtype b)
{
    if (!is_dtype(a) || !is_dtype(b))
        return CLT_AUTO;
    clt_dtype low = category_of(a) < category_of(b) ? a : b, high = low == a ? b : a;
    if (a == b || (category_of(low) < category_of(high) && category_of(low) < FLOATS))
        return high;
    if (is_half(a) && is_half(b))
        return CLT_F32;
    enum kind kind = has_kind(low, KIND_SIGNED) ? KIND_SIGNED : clt__dtypes[high].kind;
    return type_with(kind, larger(size_as(kind, a), size_as(kind, b)));
}

/* Weak integers alone are i64, unless one needs u64. */
static clt_dtype weak_type(const clt_tensor *x, int count)
{
    return count > 1 && x->dtype == CLT_U64 && x->exact.u64 <= INT64_MAX ? CLT_I64 : x->dtype;
}

clt_dtype clt__common_type(clt_scope *s, int count, clt_tensor *const *operands)
{
    if (clt_error(s) != CLT_OK)
        return CLT_AUTO;

    /* Start from the highest category, so that the operands' order does not matter. */
    clt_dtype strong = CLT_BOOL, weak = CLT_BOOL;
    for (int i = 0; i < count; i++) {
        clt_dtype dtype = operands[i]->weak ? weak_type(operands[i], count) : operands[i]->dtype;
        clt_dtype *highest = operands[i]->weak ? &weak : &strong;
        if (category_of(dtype) > category_of(*highest) || (dtype == CLT_U64 && *highest == CLT_I64))
            *highest = dtype;
    }
    if (category_of(weak) > category_of(strong) && category_of(strong) < FLOATS)
        return weak;

    for (int i = 0; i < count; i++) {
        if (operands[i]->weak || operands[i]->dtype == strong)
            continue;
        clt_dtype both = clt_promote_types(strong, operands[i]->dtype);
        if (both == CLT_AUTO) {
            clt__fail(s, CLT_TYPE_ERROR, "%s and %s have no common type; convert one with clt_astype",
                      clt__dtypes[operands[i]->dtype].name, clt__dtypes[strong].name);
            return CLT_AUTO;
        }
        strong = both;
    }
    /* A weak complex number keeps the precision of a float, whatever its own default is. */
    return category_of(weak) > category_of(strong) ? clt_promote_types(strong, CLT_C64) : strong;
}

bool clt__require_kind(clt_scope *s, clt_dtype dtype, unsigned kinds)
{
    static const struct {
        unsigned kinds;
        const char *name;
    } names[] = {{KIND_BOOL, "bool"},
                 {KIND_INTEGER, "integer"},
                 {KIND_SIGNED, "signed integer"},
                 {KIND_UNSIGNED, "unsigned integer"},
                 {KIND_FLOAT, "real floating"},
                 {KIND_COMPLEX, "complex"}};
    if (!is_dtype(dtype))
        return clt__fail(s, CLT_TYPE_ERROR, "%d is not an element type", (int)dtype);
    if (has_kind(dtype, kinds))
        return true;

    struct text list = {0};
    for (int i = 0; i < COUNT_OF(names); i++) {
        if ((kinds & names[i].kinds) != names[i].kinds)
            continue;
        kinds &= ~names[i].kinds;
        const char *separator = kinds ? ", " : " or ";
        clt__append(&list, "%s%s", list.length ? separator : "", names[i].name);
    }
    clt__fail(s, CLT_TYPE_ERROR, "takes %s types, not %s", list.data ? list.data : "other",
              clt__dtypes[dtype].name);
    clt__text_free(&list);
    return false;
}

clt_tensor *clt__apply(clt_scope *s, enum operation op, clt_tensor *const *operands)
{
    const struct operation_info *info = &clt__operations[op];
    clt_dtype common = clt__common_type(s, info->arity, operands);
    if (!clt__require_kind(s, common, info->kinds))
        return NULL;
    if (info->rule == RULE_FLOAT)
        common = inexact_type(s, common);

    clt_tensor *converted[MAX_ARITY];
    for (int i = 0; i < info->arity; i++)
        converted[i] = clt__convert(s, operands[i], common);
    clt_dtype result = info->rule == RULE_REAL ? clt__dtypes[common].real : common;
    return clt__elementwise(s, op, info->rule == RULE_BOOL ? CLT_BOOL : result, converted);
}
