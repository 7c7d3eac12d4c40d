/* Moving vectors between buffers and registers. `at` counts elements. An aligned access starts at a multiple
 * of WIDTH elements. A checked one skips the lanes whose place is negative. */

/// decode: f16 bf16
INLINE T FN(decode)(VECTOR(S) stored) { return FN(widen)(stored); }

/// decode: bool
INLINE T FN(decode)(VECTOR(S) stored) { return min(stored, (T)1); }

/// decode: any
INLINE T FN(decode)(VECTOR(S) stored) { return stored; }

/// encode: f16 bf16
INLINE VECTOR(S) FN(encode)(T value) { return FN(pack)(value); }

/// encode: any
INLINE VECTOR(S) FN(encode)(T value) { return value; }

/// deal: any
/* The even or the odd lanes of two vectors. Oclgrind's check of uninitialised values crashes on a join. */
INLINE VECTOR(S) FN(deal)(VECTOR(S) low, VECTOR(S) high, bool odd)
{
#if WIDTH == 1
    return odd ? high : low;
#elif defined OCLGRIND
    union { VECTOR(S) all[2]; S lane[2 * WIDTH]; } both = {{low, high}};
    for (int i = 0; i < WIDTH; i++)
        both.lane[i] = both.lane[2 * i + odd];
    return both.all[0];
#else
    return odd ? (VECTOR(S))(low.odd, high.odd) : (VECTOR(S))(low.even, high.even);
#endif
}

/// interleaved: complex
/* From the first and the second half of WIDTH complex numbers as memory holds them. */
INLINE T FN(interleaved)(R low, R high)
{
    return (T){REAL(deal)(low, high, false), REAL(deal)(low, high, true)};
}

/// interleave: complex
INLINE R FN(interleave)(T value, int first_lane)
{
    BY_LANE(E) re = {value.re}, im = {value.im}, out;
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        out.lane[i] = (first_lane + i) % 2 ? im.lane[(first_lane + i) / 2] : re.lane[(first_lane + i) / 2];
    return out.all;
}

/// load: complex
INLINE T FN(load)(global const S *array, long at)
{
    return FN(interleaved)(REAL(load)(array, 2 * at), REAL(load)(array, 2 * at + WIDTH));
}

/// load: any
INLINE T FN(load)(global const S *array, long at)
{
    VECTOR(S) stored;
    LOAD_LANES(stored, global, array + at);
    return FN(decode)(stored);
}

/// load_aligned: complex
INLINE T FN(load_aligned)(global const S *array, long at)
{
#if WIDTH == 1
    PASTE(E, 2) both = *(global const PASTE(E, 2) *)(array + 2 * at);
    return (T){both.x, both.y};
#elif WIDTH == 2
    PASTE(E, 4) both = *(global const PASTE(E, 4) *)(array + 2 * at);
    return (T){both.even, both.odd};
#else
    return FN(interleaved)(REAL(load_aligned)(array, 2 * at), REAL(load_aligned)(array, 2 * at + WIDTH));
#endif
}

/// load_aligned: any
INLINE T FN(load_aligned)(global const S *array, long at)
{
    /* As words, so that narrow lanes too come in one access. */
    union { VECTOR(S) all; uint4 words; } stored;
    if (sizeof(VECTOR(S)) == sizeof(uint4))
        stored.words = *(global const uint4 *)(array + at);
    else
        stored.all = *(global const VECTOR(S) *)(array + at);
    return FN(decode)(stored.all);
}

/// store: complex
INLINE void FN(store)(global S *array, long at, T value)
{
    REAL(store)(array, 2 * at, FN(interleave)(value, 0));
    REAL(store)(array, 2 * at + WIDTH, FN(interleave)(value, WIDTH));
}

/// store: any
INLINE void FN(store)(global S *array, long at, T value) { STORE_LANES(FN(encode)(value), global, array + at); }

/// store_aligned: complex
INLINE void FN(store_aligned)(global S *array, long at, T value)
{
#if WIDTH == 1
    *(global PASTE(E, 2) *)(array + 2 * at) = (PASTE(E, 2))(value.re, value.im);
#elif WIDTH == 2
    *(global PASTE(E, 4) *)(array + 2 * at) = (PASTE(E, 4))(value.re.x, value.im.x, value.re.y, value.im.y);
#else
    REAL(store_aligned)(array, 2 * at, FN(interleave)(value, 0));
    REAL(store_aligned)(array, 2 * at + WIDTH, FN(interleave)(value, WIDTH));
#endif
}

/// store_aligned: any
INLINE void FN(store_aligned)(global S *array, long at, T value)
{
    union { VECTOR(S) all; uint4 words; } stored;
    stored.all = FN(encode)(value);
    if (sizeof(VECTOR(S)) == sizeof(uint4))
        *(global uint4 *)(array + at) = stored.words;
    else
        *(global VECTOR(S) *)(array + at) = stored.all;
}

/// load_once: any
/* One lane, which the kernel does not write and will not read again. */
INLINE T FN(load_once)(global const S *array, long at) { return FN(load)(array, at); }

/// load_wherever: complex
INLINE T FN(load_wherever)(global const S *array, long at) { return FN(load)(array, at); }

/// load_wherever: any
/* For a place that only the device knows, and that tends to be aligned. */
INLINE T FN(load_wherever)(global const S *array, long at)
{
    bool aligned = !ON_CPU && (size_t)(array + at) % sizeof(VECTOR(S)) == 0;
    return aligned ? FN(load_aligned)(array, at) : FN(load)(array, at);
}

/// store_wherever: complex
INLINE void FN(store_wherever)(global S *array, long at, T value) { FN(store)(array, at, value); }

/// store_wherever: any
INLINE void FN(store_wherever)(global S *array, long at, T value)
{
    if (!ON_CPU && (size_t)(array + at) % sizeof(VECTOR(S)) == 0)
        FN(store_aligned)(array, at, value);
    else
        FN(store)(array, at, value);
}

/// gather: complex
INLINE T FN(gather)(global const S *array, L at, bool checked)
{
    if (checked)
        at = max(at, (L)-1);
    return (T){REAL(gather)(array, 2 * at, checked), REAL(gather)(array + 1, 2 * at, checked)};
}

/// gather: any
INLINE T FN(gather)(global const S *array, L at, bool checked)
{
    BY_LANE(long) places = {at};
    BY_LANE(S) stored;
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        stored.lane[i] = checked && places.lane[i] < 0 ? 0 : array[places.lane[i]];
    return FN(decode)(stored.all);
}

/// load_strided: complex
INLINE T FN(load_strided)(global const S *array, long at, long stride, int count)
{
    return (T){REAL(load_strided)(array, 2 * at, 2 * stride, count),
               REAL(load_strided)(array, 2 * at + 1, 2 * stride, count)};
}

/// load_strided: any
/* Lanes from `count` on repeat the one before. */
INLINE T FN(load_strided)(global const S *array, long at, long stride, int count)
{
    BY_LANE(S) stored;
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        stored.lane[i] = array[at + min(i, count - 1) * stride];
    return FN(decode)(stored.all);
}

/// scatter: complex
INLINE void FN(scatter)(global S *array, L at, T value, int count, bool checked)
{
    if (checked)
        at = max(at, (L)-1);
    REAL(scatter)(array, 2 * at, value.re, count, checked);
    REAL(scatter)(array + 1, 2 * at, value.im, count, checked);
}

/// scatter: any
INLINE void FN(scatter)(global S *array, L at, T value, int count, bool checked)
{
    BY_LANE(long) places = {at};
    BY_LANE(S) stored = {FN(encode)(value)};
#if ON_CPU
    for (int i = 0; i < count; i++)
#else
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
#endif
        if (i < count && !(checked && places.lane[i] < 0))
            array[places.lane[i]] = stored.lane[i];
}

/// stage: complex
INLINE void FN(stage)(TILE_SPACE S *tile, int to, global const S *array, long from)
{
    vstore2(vload2(from, array), to, tile);
}

/// stage: any
INLINE void FN(stage)(TILE_SPACE S *tile, int to, global const S *array, long from) { tile[to] = array[from]; }

/// stage_square: complex
INLINE void FN(stage_square)(TILE_SPACE S *tile, int to, int pitch, global const S *array, long from, long stride)
{
    for (int i = 0; i < WIDTH; i++) {
        READ_SOON(array + 2 * (from + (i + 2 * WIDTH) * stride));
#pragma unroll
        for (int j = 0; j < WIDTH; j++)
            FN(stage)(tile, to + j * pitch + i, array, from + i * stride + j);
    }
}

/// stage_square: any
/* Transposes WIDTH vectors, `stride` apart. Dealing out their even and odd lanes log2(WIDTH) times does it. */
INLINE void FN(stage_square)(TILE_SPACE S *tile, int to, int pitch, global const S *array, long from, long stride)
{
    VECTOR(S) lines[WIDTH], dealt[WIDTH];
#pragma unroll
    for (int i = 0; i < WIDTH; i++) {
        READ_SOON(array + from + (i + 2 * WIDTH) * stride);
        LOAD_LANES(lines[i], global, array + from + i * stride);
    }
#pragma unroll
    for (int turn = 1; turn < WIDTH; turn *= 2) {
#pragma unroll
        for (int i = 0; i < WIDTH / 2; i++) {
            dealt[i] = FN(deal)(lines[2 * i], lines[2 * i + 1], false);
            dealt[i + WIDTH / 2] = FN(deal)(lines[2 * i], lines[2 * i + 1], true);
        }
#pragma unroll
        for (int i = 0; i < WIDTH; i++)
            lines[i] = dealt[i];
    }
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        STORE_LANES(lines[i], TILE_SPACE, tile + to + i * pitch);
}

/// load_staged: complex
INLINE T FN(load_staged)(TILE_SPACE const S *tile, int at)
{
    return FN(interleaved)(REAL(load_staged)(tile, 2 * at), REAL(load_staged)(tile, 2 * at + WIDTH));
}

/// load_staged: any
INLINE T FN(load_staged)(TILE_SPACE const S *tile, int at)
{
    VECTOR(S) stored;
    LOAD_LANES(stored, TILE_SPACE, tile + at);
    return FN(decode)(stored);
}
