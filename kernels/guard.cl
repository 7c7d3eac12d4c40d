/* Loads under a guard, which may reach beyond their buffer. A lane that does takes the nearest element. */

/// load_nearest: complex
INLINE T FN(load_nearest)(global const S *array, long at, long step, int count, long size)
{
    return (T){REAL(load_nearest)(array, at, 2, count, size), REAL(load_nearest)(array + 1, at, 2, count, size)};
}

/// load_nearest: any
/* Elements are `step` scalars apart. Lanes from `count` on repeat the one before. A CPU comes here only at the
 * ends of a buffer or a run, so there the code is kept short. */
INLINE T FN(load_nearest)(global const S *array, long at, long step, int count, long size)
{
    BY_LANE(S) stored;
#if ON_CPU
#pragma unroll 1
#else
#pragma unroll
#endif
    for (int i = 0; i < WIDTH; i++)
        stored.lane[i] = array[step * clamp(at + min(i, count - 1), 0L, size - 1)];
    return FN(decode)(stored.all);
}

/// load_clamped: any
INLINE T FN(load_clamped)(global const S *array, long at, int count, long size, bool aligned)
{
    if (count < WIDTH || at < 0 || at > size - WIDTH)
        return FN(load_nearest)(array, at, 1, count, size);
    return aligned ? FN(load_aligned)(array, at) : FN(load)(array, at);
}

/// gather_clamped: any
/* The bounds are vectors, since Oclgrind gets clamp wrong with scalar ones. */
INLINE T FN(gather_clamped)(global const S *array, L at, long size)
{
    return FN(gather)(array, clamp(at, (L)0, (L)(size - 1)), false);
}
