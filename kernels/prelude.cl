/* The start of every program, and the rules for the other files here.
 *
 * A function is a section: a header line, then its text up to the next header.
 *
 *     /// add: signed unsigned
 *     INLINE T FN(add)(T a, T b) { ... }
 *
 * The header lists the types that the section serves: kinds (any, bool, signed, unsigned, float, complex),
 * tags (i32, f16, c64, ...), or `single` for the three types that compute in f32. The first section that
 * fits is taken. A cast lists its sources too: `/// cast: signed unsigned from float`.
 *
 * A program holds only the sections that it uses, once for each type and vector width, under these macros:
 *
 *     WIDTH   lanes: 1, 2, 4, 8 or 16
 *     T       the values: uchar (0 or 1) for bool, float for half types, struct { R re, im; } for complex
 *     R, E    the real vector (T unless complex), and one lane of it
 *     I, U    the signed and unsigned integer vectors with the lane size of R
 *     BITS    the bits in one lane of R
 *     S       the scalar that a buffer of the type is an array of
 *     FROM    in a cast: the source's T
 *
 * FN(name) is a section's function for the same type and width, REAL(name) for the type of a complex
 * number's parts, and OF(tag, name) for another type. Using one pulls that section in.
 *
 * The caller rounds a half type's result, with FN(narrow), so functions serve them as they serve f32.
 * The device's properties are 0 or 1 in HAS_FP64, HAS_FMA and ON_CPU; NVIDIA is 0 or the compute
 * capability times ten. */

#pragma OPENCL FP_CONTRACT OFF

#define INLINE static inline __attribute__((always_inline))

#define PASTE_NOW(a, b) a##b
#define PASTE(a, b) PASTE_NOW(a, b)

/* VECTOR(int) is WIDTH ints. LANES_SUFFIX is WIDTH, or nothing for one lane. */
#define VECTOR(scalar) PASTE(scalar, LANES_SUFFIX)
#define B VECTOR(uchar)
#define L VECTOR(long)

#define CONVERT(type, x) PASTE(convert_, type)(x)
#define AS(type, x) PASTE(as_, type)(x)
