/* Reading and writing the lines of a transform, an element at a time. routines/fft/transform.h mirrors this,
 * and says what the fields mean. */

enum { COMPLEX_FORM, REAL_FORM, HALF_SPECTRUM_FORM };

struct side {
    long offset, outer_stride, stride, inner_stride;
    uint length, period;
    int form, conjugates;
};

INLINE long line_at(struct side side, long outer, long inner)
{
    return side.offset + outer * side.outer_stride + inner * side.inner_stride;
}

/* The spectrum of real numbers is real at 0, and at half of the period. */
INLINE bool is_own_mirror(struct side side, uint position)
{
    return side.form == HALF_SPECTRUM_FORM && (position == 0 || 2 * position == side.period);
}

INLINE Pair read_element(struct side side, global const E *line, uint position)
{
    bool mirrored = side.form == HALF_SPECTRUM_FORM && position > side.period / 2 && position < side.period;
    position = mirrored ? side.period - position : position;
    if (position >= side.length)
        return (Pair)0;
    global const E *at = line + position * side.stride;
    if (side.form == REAL_FORM || is_own_mirror(side, position))
        return (Pair)(at[0], 0);
    return (Pair)(at[0], mirrored != side.conjugates ? -at[1] : at[1]);
}

INLINE void write_element(struct side side, global E *line, uint position, Pair value)
{
    if (position >= side.length)
        return;
    global E *at = line + position * side.stride;
    at[0] = value.x;
    /* Unlike a negation, the subtraction makes no -0 of a result that is real. */
    if (side.form != REAL_FORM)
        at[1] = is_own_mirror(side, position) ? 0 : side.conjugates ? 0 - value.y : value.y;
}
