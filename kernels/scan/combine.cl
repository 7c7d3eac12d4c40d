/* The operation of a scan, and its reads and writes.
 *
 *     PRODUCT, COMPLEX   0 or 1
 *     SOURCE             if defined, the integer type that the input is widened from */

/* What changes no element. For a sum that is -0, since -0 + 0 is 0. */
INLINE T identity(void)
{
#if COMPLEX
    return (T){PRODUCT ? 1.0f : -0.0f, PRODUCT ? 0.0f : -0.0f};
#else
    return (T)(PRODUCT ? 1.0f : -0.0f);
#endif
}

/* What include_initial puts first. */
INLINE T initial_value(void)
{
#if COMPLEX
    return (T){PRODUCT, 0};
#else
    return PRODUCT;
#endif
}

INLINE T combine(T a, T b)
{
#if PRODUCT && COMPLEX
    /* 1 + 0i is no identity for multiply: its zero makes NaN of an infinite part. */
    if (a.re == 1 && a.im == 0)
        return b;
    return b.re == 1 && b.im == 0 ? a : FN(multiply)(a, b);
#elif PRODUCT
    return FN(multiply)(a, b);
#else
    return FN(add)(a, b);
#endif
}

#ifdef SOURCE
#define INPUT global const SOURCE *
#define fetch(input, at) ((T)(input)[at])
#else
#define INPUT global const S *
#define fetch(input, at) FN(load)(input, at)
#endif

#define OUTPUT global S *
#define put(output, at, value) FN(store)(output, at, value)
