/* The operation of a scan, and its reads and writes.
 *
 *     COMPLEX, GENERIC   0 or 1
 *     PRODUCT            0 or 1, unless GENERIC
 *     SOURCE             if defined, the integer type that the input is widened from
 *
 * A generic program learns the operation and the stored types at its launch. It combines the same elements in
 * the same order as any other. Its kernels and functions end with KIND_PARAMETER, and pass that on as KIND. */

#if GENERIC
#include "any_type/elements.cl"

/* Mirrors struct scan_kind in lib/routines/scan.c. */
struct kind {
    struct stored source, result;
    int product;
};

#define PRODUCT kind.product
#define KIND_PARAMETER , struct kind kind
#define KIND , kind
#else
#define KIND_PARAMETER
#define KIND
#endif

#if COMPLEX
#define NUMBER(real, imaginary) ((T){real, imaginary})
#else
#define NUMBER(real, imaginary) ((T)(real))
#endif

/* What changes no element. For a sum that is -0, since -0 + 0 is 0. */
#define identity() NUMBER(PRODUCT ? 1.0f : -0.0f, PRODUCT ? 0.0f : -0.0f)

/* What include_initial puts first. */
#define initial_value() NUMBER(PRODUCT, 0)

#define combine(a, b) combine_by(PRODUCT, a, b)

INLINE T combine_by(bool product, T a, T b)
{
    if (!product)
        return FN(add)(a, b);
#if COMPLEX
    /* 1 + 0i is no identity for multiply: its zero makes NaN of an infinite part. */
    if (a.re == 1 && a.im == 0)
        return b;
    if (b.re == 1 && b.im == 0)
        return a;
#endif
    return FN(multiply)(a, b);
}

/* An element takes INPUT_STEP of what an INPUT points to, and likewise for the output. */
#if GENERIC && !COMPLEX

#define INPUT global const uchar *
#define INPUT_STEP kind.source.size
#define fetch(input, at) read_scalar(input, at, kind.source)

#define OUTPUT global uchar *
#define OUTPUT_STEP kind.result.size
#define put(output, at, value) write_scalar(output, at, kind.result, value)

#else

#ifdef SOURCE
#define INPUT global const SOURCE *
#define fetch(input, at) ((T)(input)[at])
#else
#define INPUT global const S *
#define fetch(input, at) FN(load)(input, at)
#endif
#define INPUT_STEP (1 + COMPLEX)

#define OUTPUT global S *
#define OUTPUT_STEP (1 + COMPLEX)
#define put(output, at, value) FN(store)(output, at, value)

#endif
