/* The conversions that A_CODING and B_CODING stand for, in the kernels that can make them. */

/* A vector as it is stored, as a T. */
#define DECODED(coding, stored) PASTE(DECODED_, coding)(stored)
#define DECODED_0(stored) FN(decode)(stored)
#define DECODED_1(stored) CONVERT(T, stored)

/* What has been converted or scaled is rounded, as if it had been stored in the product's type. */
#if HALF
#define ROUNDED(values) FN(narrow)(values)
#else
#define ROUNDED(values) (values)
#endif
