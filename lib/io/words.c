/* Elements as NumPy words them under its default print options. */
#include "io/words.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "base/scalar.h"
#include "io/decimal.h"

#define MOST_DIGITS_AFTER_POINT 8
#define SMALLEST_POSITIONAL 1e-4
#define WIDEST_POSITIONAL_RATIO 1000

struct word {
    char text[48];
    int length;
};

static struct word whole_word(clt_dtype dtype, const unsigned char *elements, int64_t index)
{
    struct scalar value = clt__scalar_load(dtype, elements + index * clt__dtypes[dtype].size);
    struct word word;
    if (dtype == CLT_BOOL)
        word.length = snprintf(word.text, sizeof word.text, "%s", value.bytes[0] ? "True" : "False");
    else if (dtype == CLT_U64)
        word.length = snprintf(word.text, sizeof word.text, "%" PRIu64, value.u64);
    else
        word.length =
            snprintf(word.text, sizeof word.text, "%" PRId64, clt__scalar_convert(value, CLT_I64).i64);
    return word;
}

static double part_at(clt_dtype dtype, const unsigned char *elements, int64_t index, int part)
{
    return clt__scalar_convert(clt__scalar_load(dtype, elements + index * clt__dtypes[dtype].size), CLT_C128)
        .c128[part];
}

static const char *sign_of(double value, bool plus)
{
    if (signbit(value) && !isnan(value))
        return "-";
    return plus ? "+" : "";
}

static const char *special_name(double value)
{
    return isnan(value) ? "nan" : "inf";
}

/* From here up, positional notation would show digits that the type does not have. */
static double positional_limit(clt_dtype real, double for_f64)
{
    if (real == CLT_F64)
        return for_f64;
    return real == CLT_F32 ? 1e6 : 1e3;
}

/* The power of ten of the last digit before the point. */
static int point_of(const struct decimal *decimal, bool scientific)
{
    return scientific ? decimal->exponent : 0;
}

static int digits_before(const struct decimal *decimal, bool scientific)
{
    return (int)larger(decimal->exponent - point_of(decimal, scientific), 0) + 1;
}

static int digits_after(const struct decimal *decimal, bool scientific)
{
    return (int)larger(decimal->count - 1 - decimal->exponent + point_of(decimal, scientific), 0);
}

static void append_digits(struct text *text, const struct decimal *decimal, int highest_power, int count)
{
    for (int i = 0; i < count; i++)
        clt__append_bytes(text, &(char){digit_at(decimal, highest_power - i)}, 1);
}

static void append_number(struct text *text, const struct decimal *decimal, bool scientific, bool with_point,
                          int after, int exponent_digits)
{
    int point = point_of(decimal, scientific), before = digits_before(decimal, scientific);
    append_digits(text, decimal, point + before - 1, before);
    if (with_point)
        clt__append(text, ".");
    append_digits(text, decimal, point - 1, after);
    if (scientific)
        clt__append(text, "e%+0*d", exponent_digits + 1, decimal->exponent);
}

static struct decimal shown_digits(double value, clt_dtype real, bool scientific)
{
    struct decimal decimal = clt__shortest_decimal(value, real);
    int excess = digits_after(&decimal, scientific) - MOST_DIGITS_AFTER_POINT;
    return excess > 0 ? clt__rounded_decimal(value, decimal.count - excess) : decimal;
}

/* The characters from the point on. */
static int tail_width(const struct notation *notation)
{
    return 1 + notation->after + (notation->scientific ? 2 + notation->exponent_digits : 0);
}

static bool needs_exponents(const struct words *words, int64_t count, int part)
{
    clt_dtype real = clt__dtypes[words->dtype].real;
    double least = INFINITY, greatest = 0;
    for (int64_t i = 0; i < count; i++) {
        double value = fabs(part_at(words->dtype, words->elements, i, part));
        if (isfinite(value) && value != 0) {
            least = fmin(least, value);
            greatest = fmax(greatest, value);
        }
    }
    return greatest >= positional_limit(real, 1e8) || least < nearest_in(real, SMALLEST_POSITIONAL) ||
           nearest_in(real, greatest / least) > WIDEST_POSITIONAL_RATIO;
}

static struct notation choose_notation(const struct words *words, int64_t count, int part)
{
    bool scientific = needs_exponents(words, count, part);
    struct notation notation = {.scientific = scientific, .plus = part == 1, .exponent_digits = 2};
    int64_t special_width = 0;
    for (int64_t i = 0; i < count; i++) {
        double value = part_at(words->dtype, words->elements, i, part);
        int64_t sign_width = (int64_t)strlen(sign_of(value, notation.plus));
        if (!isfinite(value)) {
            special_width = larger(special_width, sign_width + 3);
            continue;
        }
        struct decimal decimal = shown_digits(value, clt__dtypes[words->dtype].real, scientific);
        notation.before = (int)larger(notation.before, sign_width + digits_before(&decimal, scientific));
        notation.after = (int)larger(notation.after, digits_after(&decimal, scientific));
        if (magnitude(decimal.exponent) >= 100)
            notation.exponent_digits = 3;
    }
    notation.before = (int)larger(notation.before, special_width - tail_width(&notation));
    return notation;
}

struct words clt__choose_words(clt_dtype dtype, const void *elements, int64_t count)
{
    struct words words = {dtype, elements, .width = dtype == CLT_BOOL ? (int)strlen("False") : 0};
    if (has_kind(dtype, KIND_INEXACT))
        words.parts[0] = choose_notation(&words, count, 0);
    if (has_kind(dtype, KIND_COMPLEX))
        words.parts[1] = choose_notation(&words, count, 1);
    for (int64_t i = 0; has_kind(dtype, KIND_INTEGER) && i < count; i++)
        words.width = (int)larger(words.width, whole_word(dtype, elements, i).length);
    return words;
}

static void append_part(struct text *text, const struct words *words, int64_t index, int part)
{
    const struct notation *notation = &words->parts[part];
    double value = part_at(words->dtype, words->elements, index, part);
    const char *sign = sign_of(value, notation->plus), *suffix = part ? "j" : "";
    if (!isfinite(value)) {
        clt__append(text, "%*s%s%s", notation->before + tail_width(notation) - 3, sign, special_name(value),
                    suffix);
        return;
    }

    /* Scientific notation fills the column with further true digits; positional notation, with spaces. */
    bool scientific = notation->scientific;
    struct decimal decimal = shown_digits(value, clt__dtypes[words->dtype].real, scientific);
    int after = digits_after(&decimal, scientific);
    if (scientific && after < notation->after) {
        after = notation->after;
        decimal = clt__rounded_decimal(value, after + 1);
    }
    clt__append(text, "%*s", notation->before - digits_before(&decimal, scientific), sign);
    append_number(text, &decimal, scientific, true, after, notation->exponent_digits);
    clt__append(text, "%s%*s", suffix, notation->after - after, "");
}

void clt__append_word(struct text *text, const struct words *words, int64_t index)
{
    if (has_kind(words->dtype, KIND_INEXACT))
        append_part(text, words, index, 0);
    else
        clt__append(text, "%*s", words->width, whole_word(words->dtype, words->elements, index).text);
    if (has_kind(words->dtype, KIND_COMPLEX))
        append_part(text, words, index, 1);
}

static void append_lone_part(struct text *text, clt_dtype dtype, double value, bool plus)
{
    clt__append(text, "%s", sign_of(value, plus));
    if (!isfinite(value)) {
        clt__append(text, "%s", special_name(value));
        return;
    }
    clt_dtype real = clt__dtypes[dtype].real;
    bool scientific =
        value != 0 && (fabs(value) < SMALLEST_POSITIONAL || fabs(value) >= positional_limit(real, 1e16));
    struct decimal decimal = clt__shortest_decimal(value, real);
    int after = (int)larger(digits_after(&decimal, scientific), !scientific && dtype == real);
    append_number(text, &decimal, scientific, after > 0, after, 2);
}

void clt__append_scalar(struct text *text, clt_dtype dtype, const void *element)
{
    double real = part_at(dtype, element, 0, 0);
    if (!has_kind(dtype, KIND_INEXACT)) {
        clt__append(text, "%s", whole_word(dtype, element, 0).text);
    } else if (!has_kind(dtype, KIND_COMPLEX)) {
        append_lone_part(text, dtype, real, false);
    } else {
        bool both = real != 0 || signbit(real);
        if (both) {
            clt__append(text, "(");
            append_lone_part(text, dtype, real, false);
        }
        append_lone_part(text, dtype, part_at(dtype, element, 0, 1), both);
        clt__append(text, both ? "j)" : "j");
    }
}
