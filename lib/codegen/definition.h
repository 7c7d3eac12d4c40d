/* Reading the caller's OpenCL C: types, signatures, and enough of the code to know that it keeps to itself.
 * The rest is the compiler's to judge. */
#ifndef CLT_CODEGEN_DEFINITION_H
#define CLT_CODEGEN_DEFINITION_H

#include "base/error.h"
#include "graph/function.h"

/* A parameter or, for the result, the function itself. */
struct declaration {
    char name[LONGEST_FUNCTION_NAME + 1];
    clt_dtype dtype; /* CLT_AUTO for T */
};

struct clt_function {
    uint64_t hash[2]; /* of the signature and the code */
    struct declaration result, parameters[MAX_ARITY];
    int arity, cost;
    bool generic;    /* it mentions T */
    bool statements; /* the code is a block, not an expression */
    char code[];
};

/* From malloc; NULL on failure. */
struct clt_function *clt__read_function(const char *signature, const char *code, struct error *error);

/* NVIDIA's driver cannot build a kernel that has no parameters together with their description. So such a
 * kernel is given a pointer of this name, which a launch leaves NULL. */
#define STAND_IN_PARAMETER "clt_none"

struct clt_kernel {
    uint64_t hash[2]; /* of the source */
    const char *name; /* in the same allocation */
    char source[];    /* as the compiler gets it */
};

/* Likewise. */
struct clt_kernel *clt__read_kernel(const char *source, const char *name, struct error *error);

/* How a function's code spells a type: "bool", "float" for the half types, "float2" for c64. */
const char *clt__spell_type(clt_dtype dtype);

/* A built-in type of numbers, such as "float4". */
struct number_type {
    clt_dtype lane; /* f16 for half; CLT_AUTO if the name is no such type's */
    int lanes;
};

/* The type that the first `length` characters name. */
struct number_type clt__number_type(const char *name, size_t length);

#endif
