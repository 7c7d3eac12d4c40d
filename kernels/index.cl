/* Arithmetic on indices. */

/// quotient: i32
/* n / d for n >= 0, with the multiplier and shift that the host made from d. */
INLINE T FN(quotient)(T n, E multiplier, E shift)
{
#if ON_CPU
    U high = CONVERT(U, CONVERT(VECTOR(ulong), AS(U, n)) * (ulong)(uint)multiplier >> 32);
#else
    U high = mul_hi(AS(U, n), (U)(uint)multiplier);
#endif
    return AS(T, (high + AS(U, n)) >> (uint)shift);
}

/// quotient: i64
INLINE T FN(quotient)(T n, E multiplier, E shift)
{
    return AS(T, (mul_hi(AS(U, n), (U)(ulong)multiplier) + AS(U, n)) >> (ulong)shift);
}

/// index_offset: i64
/* The first bad index claims `report`, a struct fault. Its offset is NOWHERE of scope/record.h.
 * The length is negated for an unsigned index. */
INLINE T FN(index_offset)(T index, T length, T stride, global long *report)
{
    I bad = (index < min(-length, (T)0)) | (index >= max(length, -length));
    if (FN(any_lane)(bad) && atomic_cmpxchg((volatile global int *)report, 0, 1) == 0) {
        BY_LANE(long) indices = {index}, lengths = {length}, flags = {bad};
#pragma unroll
        for (int i = WIDTH - 1; i >= 0; i--) {
            if (flags.lane[i]) {
                report[1] = indices.lane[i];
                report[2] = lengths.lane[i];
            }
        }
    }
    /* Unsigned, since a bad index may overflow. Oclgrind gets `bad ? a : b` wrong once it is optimised. */
    U place = AS(U, index) + AS(U, length & (index >> 63));
    return select(AS(T, place * AS(U, stride)), (T)-(1L << 57), bad);
}
