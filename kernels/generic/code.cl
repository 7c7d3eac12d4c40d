/* The parameters of a generic kernel. lib/plan/instructions.h tells what its words mean. */

typedef struct {
    long words[CODE_WORDS];
} Code;

/* Only the kernel's own body reads the words. A GPU would copy them all for each work-item if their address
 * were taken. */
#define WORD(place) code.words[place]

#define GENERIC_PARAMETERS                                                                                  \
    global char *b0, global char *b1, global char *b2, global char *b3, global char *b4, global char *b5,   \
        global char *b6, global char *b7, global char *b8, global char *b9, global char *b10,               \
        global char *b11, global long *reports, const Code code

/* These kernels have many loops, and unrolling or widening them would only make them slow to compile. */
#if NATIVE_CLANG
#define PLAIN_LOOP _Pragma("clang loop unroll(disable) vectorize(disable) interleave(disable)")
#else
#define PLAIN_LOOP _Pragma("unroll 1")
#endif
