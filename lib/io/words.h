/* Elements as NumPy words them: one notation and one width for all that are shown. */
#ifndef CLT_IO_WORDS_H
#define CLT_IO_WORDS_H

#include "base/dtype.h"
#include "base/text.h"

/* How a column of real numbers is aligned. */
struct notation {
    bool scientific;
    bool plus;         /* positive numbers have a sign too */
    int before, after; /* characters before the point, and digits after it */
    int exponent_digits;
};

struct words {
    clt_dtype dtype;
    const unsigned char *elements;
    int width;                /* of bools and integers */
    struct notation parts[2]; /* of floats: the real and the imaginary part */
};

/* `elements` must outlive the result. */
struct words clt__choose_words(clt_dtype dtype, const void *elements, int64_t count);

void clt__append_word(struct text *text, const struct words *words, int64_t index);

/* One element on its own, as Python's str gives it: "1.0", "(1+2j)". */
void clt__append_scalar(struct text *text, clt_dtype dtype, const void *element);

#endif
