/* The 16-bit floats: `widen` reads their bits as f32, `pack` rounds f32 to their bits, to nearest even, and
 * `narrow` rounds f32 to the nearest of their values. */

/// widen: bf16
INLINE T FN(widen)(VECTOR(ushort) bits) { return AS(T, CONVERT(U, bits) << 16); }

/// narrow: bf16
INLINE T FN(narrow)(T x)
{
    /* Adding just under half a unit, plus the last bit that stays, sends ties to even. */
    U bits = AS(U, x);
    U rounded = x != x ? bits | 0x400000u : bits + 0x7fffu + (bits >> 16 & 1u);
    return AS(T, rounded & 0xffff0000u);
}

/// pack: bf16
INLINE VECTOR(ushort) FN(pack)(T x) { return CONVERT(VECTOR(ushort), AS(U, FN(narrow)(x)) >> 16); }

/// widen: f16
INLINE T FN(widen)(VECTOR(ushort) bits) { return VECTOR(vload_half)(0, (const half *)&bits); }

/// pack: f16
INLINE VECTOR(ushort) FN(pack)(T x)
{
    VECTOR(ushort) bits;
    PASTE(VECTOR(vstore_half), _rte)(x, 0, (half *)&bits);
    return bits;
}

/// narrow: f16
INLINE T FN(narrow)(T x) { return FN(widen)(FN(pack)(x)); }

/// narrow: any
INLINE T FN(narrow)(T x) { return x; }

/// nextafter: f16 bf16
INLINE T FN(nextafter)(T a, T b)
{
    /* Floats of one sign are ordered as their bits are. */
    U bits = CONVERT(U, FN(pack)(a));
    bits = (a < b) ^ (a < 0) ? bits + 1u : bits - 1u;
    bits = a == 0 ? (AS(U, b) >> 16 & 0x8000u) | 1u : bits;
    T next = FN(widen)(CONVERT(VECTOR(ushort), bits));
    return a == b ? b : (a < b) | (a > b) ? next : a + b;
}
