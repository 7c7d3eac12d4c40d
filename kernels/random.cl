/* Random numbers as functions of an index, a seed and a draw. The seed and the draw are the same in every lane.
 * Philox4x32-10 is from Salmon, Moraes, Dror and Shaw, "Parallel Random Numbers: As Easy as 1, 2, 3". */

/// wide_product: u32
/* Of the low halves of `x`. */
INLINE ulong4 FN(wide_product)(ulong4 x, uint factor) { return (x & 0xfffffffful) * (ulong)factor; }

/// philox: u32
/* Four blocks of four words. A GPU computes only those that are used. */
INLINE uint16 FN(philox)(ulong4 blocks, ulong seed, ulong draw)
{
    /* A CPU's wide multiplication takes and gives 64-bit lanes, so there the words stay in the low halves. */
#if ON_CPU
    typedef ulong4 words;
#define PHILOX_WORDS(x) (x)
#else
    typedef uint4 words;
#define PHILOX_WORDS(x) convert_uint4(x)
#endif
    words a = PHILOX_WORDS(blocks), b = PHILOX_WORDS(blocks >> 32), c = (uint)draw, d = (uint)(draw >> 32);
    uint key_low = (uint)seed, key_high = (uint)(seed >> 32);
#pragma unroll
    for (int i = 0; i < 10; i++) {
        ulong4 first = FN(wide_product)(convert_ulong4(a), 0xD2511F53u);
        ulong4 second = FN(wide_product)(convert_ulong4(c), 0xCD9E8D57u);
        a = PHILOX_WORDS(second >> 32) ^ (b ^ key_low);
        b = PHILOX_WORDS(second);
        c = PHILOX_WORDS(first >> 32) ^ (d ^ key_high);
        d = PHILOX_WORDS(first);
        key_low += 0x9E3779B9u;
        key_high += 0xBB67AE85u;
    }
    uint16 columns = (uint16)(convert_uint4(a), convert_uint4(b), convert_uint4(c), convert_uint4(d));
    return columns.s048c159d26ae37bf;
}

/// stream: u32 u64
/* The stream's element at `index`, and in `*partner` the one at `index ^ 1`. */
INLINE T FN(stream)(L index, VECTOR(ulong) seed, VECTOR(ulong) draw, T *partner)
{
    enum { PER_BLOCK = 128 / BITS, PER_CALL = 4 * PER_BLOCK };
    BY_LANE(ulong) at = {AS(VECTOR(ulong), index)}, seeds = {seed}, draws = {draw}, run;
    BY_LANE(E) own, other;
    union {
        uint16 all;
        E lane[PER_CALL];
    } words;

#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        run.lane[i] = at.lane[0] / PER_BLOCK * PER_BLOCK + i;
    if (WIDTH >= PER_BLOCK && !OF(u64, any_lane)(at.all != run.all)) {
        /* The usual case: the lanes are whole blocks, in order. */
#pragma unroll
        for (int i = 0; i < WIDTH; i++) {
            if (i % PER_CALL == 0) {
                ulong4 blocks = (ulong4)(0, 1, 2, 3) + run.lane[i] / PER_BLOCK;
                words.all = OF(u32, philox)(blocks, seeds.lane[0], draws.lane[0]);
            }
            own.lane[i] = words.lane[i % PER_CALL];
            other.lane[i] = words.lane[i % PER_CALL ^ 1];
        }
    } else {
#pragma unroll
        for (int i = 0; i < WIDTH; i++) {
            if (i % 4 == 0) {
                ulong4 indices = (ulong4)(at.lane[i], at.lane[(i + 1) % WIDTH], at.lane[(i + 2) % WIDTH],
                                          at.lane[(i + 3) % WIDTH]);
                words.all = OF(u32, philox)(indices / (ulong)PER_BLOCK, seeds.lane[0], draws.lane[0]);
            }
            int first = i % 4 * PER_BLOCK, last = first + PER_BLOCK - 1;
            E early[2] = {words.lane[first], words.lane[first + 1]};
            E late[2] = {words.lane[last - 1], words.lane[last]};
            E even = at.lane[i] & 2 ? late[0] : early[0], odd = at.lane[i] & 2 ? late[1] : early[1];
            own.lane[i] = at.lane[i] & 1 ? odd : even;
            other.lane[i] = at.lane[i] & 1 ? even : odd;
        }
    }
    *partner = other.all;
    return own.all;
}

/// random_bits: u32 u64
INLINE T FN(random_bits)(L index, VECTOR(ulong) seed, VECTOR(ulong) draw)
{
    T partner;
    return FN(stream)(index, seed, draw, &partner);
}

/// float_stream: f32
INLINE U FN(float_stream)(L index, VECTOR(ulong) seed, VECTOR(ulong) draw, U *partner)
{
    return OF(u32, stream)(index, seed, draw, partner);
}

/// float_stream: f64
INLINE U FN(float_stream)(L index, VECTOR(ulong) seed, VECTOR(ulong) draw, U *partner)
{
    return OF(u64, stream)(index, seed, draw, partner);
}

/// random_uniform: f32 f64
/* In [0, 1), from as many of the top bits as the type holds. */
INLINE T FN(random_uniform)(L index, VECTOR(ulong) seed, VECTOR(ulong) draw)
{
    U partner, bits = FN(float_stream)(index, seed, draw, &partner);
    return CONVERT(T, AS(I, bits >> BY_BITS(8, 11))) * BY_BITS(0x1p-24f, 0x1p-53f);
}

/// box_muller: f32 f64
/* `uniform` is in (0, 1] and `half_turns` in [-1, 1]. */
INLINE T FN(box_muller)(T uniform, T half_turns)
{
    return sqrt(-2 * FN(log)(uniform)) * FN(cospi)(half_turns);
}

/// random_normal: f32 f64
/* Two neighbours are the coordinates of one point: the even one's bits give its radius, the odd one's its angle. */
INLINE T FN(random_normal)(L index, VECTOR(ulong) seed, VECTOR(ulong) draw)
{
    U partner, bits = FN(float_stream)(index, seed, draw, &partner);
    I odd = (CONVERT(I, index) & 1) != 0;
    U radius = odd ? partner : bits, angle = odd ? bits - (TOP_BIT >> 1) : partner;
    const E unit = BY_BITS(0x1p-31f, 0x1p-63f);
    T uniform = (CONVERT(T, AS(I, radius >> 1)) + 0.5f) * unit;
    return FN(box_muller)(uniform, CONVERT(T, AS(I, angle)) * unit);
}
