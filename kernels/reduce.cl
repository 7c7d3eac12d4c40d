/* What reductions need besides the elementwise function that joins two values. */

/// carry: complex
INLINE void FN(carry)(T *total, T *block)
{
    R totals[2] = {(*total).re, (*total).im}, blocks[2] = {(*block).re, (*block).im};
    REAL(carry)(&totals[0], &blocks[0]);
    REAL(carry)(&totals[1], &blocks[1]);
    *total = (T){totals[0], totals[1]};
    *block = (T){blocks[0], blocks[1]};
}

/// carry: float
/* Adds a block's sum to the total, and leaves what rounding dropped as the start of the next block. The error
 * of a long sum is then that of one block. */
INLINE void FN(carry)(T *total, T *block)
{
    T sum = *total + *block;
    T dropped = *block - (sum - *total);
    *block = fabs(dropped) < (T)INFINITY ? dropped : (T)0;
    *total = sum;
}

/// challenge: bool signed unsigned float
/* Keeps the first of the greatest (or least) values, or the first NaN. If `ordered`, `index` is the later. */
INLINE void FN(challenge)(T *best, VECTOR(INDEX) *at, T value, VECTOR(INDEX) index, bool greatest, bool ordered)
{
    VECTOR(INDEX) wins = CONVERT(VECTOR(INDEX), !(greatest ? value <= *best : value >= *best) & (*best == *best));
    if (!ordered)
        wins |= CONVERT(VECTOR(INDEX), (value == *best) | ((value != value) & (*best != *best))) & (index < *at);
    *best = CONVERT(I, wins) ? value : *best;
    *at = wins ? index : *at;
}

/// partners: complex
INLINE T FN(partners)(T x, int gap) { return (T){REAL(partners)(x.re, gap), REAL(partners)(x.im, gap)}; }

/// partners: any
/* Each lane swapped for the one whose number differs by `gap`. Only for Oclgrind, which takes lane 11 of any
 * swizzle for uninitialised. */
INLINE T FN(partners)(T x, int gap)
{
    BY_LANE(E) in = {x}, out;
    for (int i = 0; i < WIDTH; i++)
        out.lane[i] = in.lane[i ^ gap];
    return out.all;
}

/// exchange: any
/* The value of the work-item whose number differs from this one's in the bits that are set in `gap`. The two are
 * in one of NVIDIA's warps, or else are NEIGHBOURS in a subgroup. */
INLINE T FN(exchange)(T value, int gap)
{
    union { T value; uint words[(sizeof(T) + 3) / 4]; } own;
    own.words[0] = 0;
    own.value = value;
#pragma unroll
    for (int i = 0; i < (sizeof(T) + 3) / 4; i++)
#if NVIDIA
        asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, 0xffffffff;" : "+r"(own.words[i]) : "r"(gap));
#else
        own.words[i] = EXCHANGED(own.words[i], gap);
#endif
    return own.value;
}
