/* The start of every program, and the rules for the other files here.
 *
 * A function is a section: a header line, then its text up to the next header.
 *
 *     /// add: signed unsigned
 *     INLINE T FN(add)(T a, T b) { ... }
 *
 * The header lists the types that the section serves: kinds (any, bool, signed, unsigned, float, complex),
 * tags (i32, f16, c64, ...), or `single` for the three types that compute in f32. The first section that
 * fits is taken. A cast lists its sources too: `/// cast: signed unsigned from float`. A header that ends in
 * `on cpu`, `on nvidia` or `on ampere` (and later) serves only that hardware, and there goes before the others.
 *
 * A program holds only the sections that it uses, once for each type and vector width, under these macros:
 *
 *     WIDTH   lanes: 1, 2, 4, 8 or 16
 *     T       the values: uchar (0 or 1) for bool, float for half types, struct { R re, im; } for complex
 *     R, E    the real vector (T unless complex), and one lane of it
 *     I, U    the signed and unsigned integer vectors with the lane size of R
 *     BITS    the bits in one lane of R
 *     S       the scalar that a buffer of the type is an array of
 *
 * A cast defines the function CAST. FROM and FROM_R are its source's T and R, and REAL_PART(x) is the source
 * or its real part.
 *
 * FN(name) is a section's function for the same type and width, REAL(name) for the type of a complex
 * number's parts, and OF(tag, name) for another type. Using one pulls that section in.
 *
 * A comparison gives a mask, an I whose true lanes are -1, or 1 if there is one lane. Code that serves every
 * width only selects by masks (`?:`) and joins them with `&`, `|`, `^` and `!`.
 *
 * The caller rounds a half type's result, with FN(narrow), so functions serve them as they serve f32.
 * The device's properties are 0 or 1 in HAS_FP64, HAS_FMA and ON_CPU; NVIDIA is 0 or the compute
 * capability times ten. */

#pragma OPENCL FP_CONTRACT OFF

/* PoCL 3 tells the variants of a kernel apart only by their group size when one ends, and aborts on a mix-up.
 * Fetching a binary adds a variant, of the required size if there is one, perhaps while the kernel runs. PoCL
 * specialises for the size of each launch anyway. */
#ifdef POCL_DEVICE_ADDRESS_BITS
#define reqd_work_group_size work_group_size_hint
#endif

#define INLINE static inline __attribute__((always_inline))

#define PASTE_NOW(a, b) a##b
#define PASTE(a, b) PASTE_NOW(a, b)

/* A complex type has the parts `re` and `im`. Mesa 25.0 miscompiles many copies of such structs, so there the parts
 * are the halves of one vector, if that has at most 16 lanes. So never take a part's address, or list only one part. */
#define COMPLEX_STRUCT(part, scalar, lanes) struct { part re, im; }
#ifdef RUSTICL
#define COMPLEX_OF(part, scalar, lanes) PASTE(scalar, lanes)
#define re lo
#define im hi
#else
#define COMPLEX_OF COMPLEX_STRUCT
#endif

/* VECTOR(int) is WIDTH ints. LANES_SUFFIX is WIDTH, or nothing for one lane. */
#define VECTOR(scalar) PASTE(scalar, LANES_SUFFIX)
#define B VECTOR(uchar)
#define L VECTOR(long)

#define CONVERT(type, x) PASTE(convert_, type)(x)
#define AS(type, x) PASTE(as_, type)(x)

/* A mask as a bool. */
#define TRUTH(mask) ((B)(CONVERT(B, mask) & (B)1))

/* One of two expressions, for lanes of 32 or of 64 bits, and a literal with the precision of a lane. */
#define BY_BITS(narrow, wide) PASTE(BY_BITS_, BITS)(narrow, wide)
#define BY_BITS_32(narrow, wide) narrow
#define BY_BITS_64(narrow, wide) wide
#define PRECISE(literal) BY_BITS(literal##f, literal)

/* The highest bit of a lane, as a U. */
#define TOP_BIT ((U)((U)1 << (U)(BITS - 1)))

/* The type of a vector whose lanes can be indexed: in an unrolled loop it stays in registers. */
#define BY_LANE(scalar) union { VECTOR(scalar) all; scalar lane[WIDTH]; }

/* Clang, making a processor's own code, has vector operations that beat OpenCL's functions. */
#if (defined(__x86_64__) || defined(__aarch64__)) && __clang_major__ >= 14
#define NATIVE_CLANG 1
#else
#define NATIVE_CLANG 0
#endif

/* PoCL compiles a kernel's body three times over, and a function that is not inlined only once. */
#if NATIVE_CLANG
#define APART static __attribute__((noinline))
#else
#define APART INLINE
#endif

/* Statements that move WIDTH stored scalars at any address. PoCL's vloadn splits a vector into uneven parts. */
#if NATIVE_CLANG
#define LOOSE_LANES typedef VECTOR(S) __attribute__((aligned(1))) Loose
#define LOAD_LANES(value, space, from) { LOOSE_LANES; value = *(space const Loose *)(from); }
#define STORE_LANES(value, space, to) { LOOSE_LANES; *(space Loose *)(to) = value; }
#else
#define LOAD_LANES(value, space, from) value = VECTOR(vload)(0, from)
#define STORE_LANES(value, space, to) VECTOR(vstore)(value, 0, to)
#undef vload
#undef vstore
#define vload(zero, from) (*(from))
#define vstore(value, zero, to) (*(to) = (value))
#endif

/* Asks for the cache line at an address, which may be any. */
#if NATIVE_CLANG
#define READ_SOON(address) __builtin_prefetch((const void *)(size_t)(address))
#else
#define READ_SOON(address)
#endif
