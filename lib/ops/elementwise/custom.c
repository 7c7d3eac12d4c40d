/* Elementwise functions that callers define. */
#include <stdlib.h>

#include "codegen/definition.h"
#include "ops/promote.h"

static bool has_types(clt_scope *s, const clt_function *function)
{
    bool supported = true;
    for (int i = -1; i < function->arity && supported; i++) {
        clt_dtype dtype = i < 0 ? function->result.dtype : function->parameters[i].dtype;
        supported = dtype == CLT_AUTO || clt__checked_size(s, dtype, CLT_NO_DIMS) >= 0;
    }
    return supported;
}

static clt_function *define(clt_scope *s, const char *signature, const char *code)
{
    if (!signature || !code)
        return clt__fail(s, CLT_VALUE_ERROR, "the %s is NULL", signature ? "code" : "signature");
    struct error error = {0};
    clt_function *function = clt__read_function(signature, code, &error);
    if (!function)
        return clt__fail(s, error.status, "%s", error.message);
    if (has_types(s, function) && (function->generic || clt__function(s, function, CLT_AUTO)))
        return function;
    free(function);
    return NULL;
}

clt_function *clt_define_function(clt_scope *s, const char *signature, const char *code)
{
    clt_function *function = NULL;
    BARE_COMMAND(s, function = define(s, signature, code));
    return function;
}

void clt_function_release(clt_function *function)
{
    free(function);
}

static bool check_operands(clt_scope *s, const clt_function *function, int count, clt_tensor *const *operands)
{
    if (count != function->arity)
        return clt__fail(s, CLT_VALUE_ERROR, "%s takes %d operand%s, not %d", function->result.name,
                         function->arity, function->arity == 1 ? "" : "s", count);
    for (int i = 0; i < count; i++) {
        const struct declaration *parameter = &function->parameters[i];
        if (has_kind(operands[i]->dtype, KIND_COMPLEX) &&
            (parameter->dtype == CLT_AUTO || !has_kind(parameter->dtype, KIND_COMPLEX)))
            return clt__fail(s, CLT_TYPE_ERROR, "parameter %s of %s is real, and its operand is %s",
                             parameter->name, function->result.name, clt_dtype_name(operands[i]->dtype));
    }
    return has_types(s, function);
}

/* What T stands for; CLT_AUTO after a failure. */
static clt_dtype generic_type(clt_scope *s, const clt_function *function, clt_tensor *const *operands)
{
    clt_tensor *generic[MAX_ARITY];
    int count = 0;
    for (int i = 0; i < function->arity; i++)
        if (function->parameters[i].dtype == CLT_AUTO)
            generic[count++] = operands[i];
    return clt__common_type(s, count, generic);
}

static clt_tensor *apply(clt_scope *s, const clt_function *definition, int count, clt_tensor *const *operands)
{
    if (!definition)
        return clt__fail(s, CLT_VALUE_ERROR, "the function is NULL");
    if (!check_operands(s, definition, count, operands))
        return NULL;
    clt_dtype generic = definition->generic ? generic_type(s, definition, operands) : CLT_AUTO;
    const struct function *function = clt__function(s, definition, generic);
    if (!function)
        return NULL;
    clt_tensor *converted[MAX_ARITY];
    for (int i = 0; i < count; i++)
        converted[i] = clt__convert(s, operands[i], function->parameters[i]);
    return clt__custom(s, function, converted);
}

clt_tensor *clt_apply(clt_scope *s, const clt_function *function, int count, clt_tensor *const *operands)
{
    return clt__enter(s, __func__, count, operands) ? clt__leave(s, apply(s, function, count, operands))
                                                    : NULL;
}
