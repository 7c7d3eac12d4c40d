/* Functions that are an instruction or two of PTX, or that suit NVIDIA's memory. */

/// widen: f16 on nvidia
INLINE T FN(widen)(VECTOR(ushort) bits)
{
    BY_LANE(ushort) in = {bits};
    BY_LANE(float) out;
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        asm("cvt.f32.f16 %0, %1;" : "=f"(out.lane[i]) : "h"(in.lane[i]));
    return out.all;
}

/// pack: f16 on nvidia
INLINE VECTOR(ushort) FN(pack)(T x)
{
    BY_LANE(float) in = {x};
    BY_LANE(ushort) out;
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(out.lane[i]) : "f"(in.lane[i]));
    return out.all;
}

/// pack: bf16 on ampere
INLINE VECTOR(ushort) FN(pack)(T x)
{
    BY_LANE(float) in = {x};
    BY_LANE(ushort) out;
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(out.lane[i]) : "f"(in.lane[i]));
    return out.all;
}

/// narrow: bf16 on ampere
INLINE T FN(narrow)(T x)
{
    BY_LANE(float) values = {x};
#pragma unroll
    for (int i = 0; i < WIDTH; i++) {
        uint bits;
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(values.lane[i]), "f"(0.0f));
        values.lane[i] = as_float(bits);
    }
    return values.all;
}

/// maximum: single on ampere
INLINE T FN(maximum)(T a, T b)
{
    BY_LANE(float) first = {a}, second = {b}, out;
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        asm("max.NaN.f32 %0, %1, %2;" : "=f"(out.lane[i]) : "f"(first.lane[i]), "f"(second.lane[i]));
    return out.all;
}

/// minimum: single on ampere
INLINE T FN(minimum)(T a, T b)
{
    BY_LANE(float) first = {a}, second = {b}, out;
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        asm("min.NaN.f32 %0, %1, %2;" : "=f"(out.lane[i]) : "f"(first.lane[i]), "f"(second.lane[i]));
    return out.all;
}

/// wide_product: u32 on nvidia
/* Left to itself the compiler multiplies once for each half. */
INLINE ulong4 FN(wide_product)(ulong4 x, uint factor)
{
    ulong in[4] = {x.s0, x.s1, x.s2, x.s3}, out[4];
#pragma unroll
    for (int i = 0; i < 4; i++)
        asm("mul.wide.u32 %0, %1, %2;" : "=l"(out[i]) : "r"((uint)in[i]), "r"(factor));
    return (ulong4)(out[0], out[1], out[2], out[3]);
}

/// box_muller: f32 on nvidia
INLINE T FN(box_muller)(T uniform, T half_turns)
{
    /* The hardware's logarithm has an absolute error, so near 1 a series takes over. */
    T rest = 1 - uniform;
    T series = rest * fma(fma(fma(rest, (T)0.5f, (T)(2.0f / 3)), rest, (T)1), rest, (T)2);
    BY_LANE(float) values = {uniform};
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(values.lane[i]));
    values.all = rest < 0x1p-5f ? series : values.all * (-2 * M_LN2_F);
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(values.lane[i]));
    return values.all * native_cos(half_turns * M_PI_F);
}

/// quick_reciprocal: single on nvidia
INLINE T FN(quick_reciprocal)(T x)
{
    BY_LANE(float) values = {x};
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(values.lane[i]));
    return values.all;
}

/// load: b8 i8 u8 i16 u16 f16 bf16 on nvidia
/* The compiler would load each narrow lane by itself. This loads the aligned words that hold them, and no other, so
 * it touches no page that the lanes do not. */
INLINE T FN(load)(global const S *array, long at)
{
    enum { WORDS = (sizeof(VECTOR(S)) + 3) / 4 };
    union { VECTOR(S) all; uint words[WORDS]; } stored;
#if WIDTH < 4
    LOAD_LANES(stored.all, global, array + at);
#else
    uint skipped = (size_t)(array + at) % 4;
    global const uint *from = (global const uint *)((global const uchar *)(array + at) - skipped);
    uint low = from[0];
#pragma unroll
    for (int i = 0; i < WORDS; i++) {
        uint high = from[i + (i + 1 < WORDS || skipped)];
        stored.words[i] = (uint)(upsample(high, low) >> 8 * skipped);
        low = high;
    }
#endif
    return FN(decode)(stored.all);
}

/// load_once: i32 i64 f32 f64 on nvidia
/* The caches evict such a line first. */
INLINE T FN(load_once)(global const S *array, long at)
{
    U bits;
#if BITS == 32
    asm("ld.global.cs.b32 %0, [%1];" : "=r"(bits) : "l"(array + at));
#else
    asm("ld.global.cs.b64 %0, [%1];" : "=l"(bits) : "l"(array + at));
#endif
    return AS(T, bits);
}
