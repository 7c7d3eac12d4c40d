/* An operand that is the windows of a convolution, read where they lie. Its outer index is an output's place, a
 * *pixel*, and its inner one a *tap* and a channel. Whatever is outside the input is zero.
 *
 *     WINDOW_RANK      2 or 3. The axes before those have one position
 *     CHANNELS_INNER   1 if a tap's channels are neighbours along the inner axis, and 0 if a channel's taps are
 *     SUMS_PIXELS      1 if the two indices change places, as for the weights' gradient. The operand is then B, and a
 *                      tap's channels are neighbours */

#define FOR_AXES(axis) UNROLL for (int axis = 2; axis >= 3 - WINDOW_RANK; axis--)

/* A pixel's first tap, or a tap from there. Offsets wrap, and are right if the sum of the positions is inside. */
struct spot {
    uint offset;
    int at[3];
};

INLINE struct spot pixel_at(const struct window *w, uint outer)
{
    struct spot pixel = {0};
    FOR_AXES(axis) {
        pixel.at[axis] = divide(&outer, &w->outputs[axis]) * w->steps[axis] - w->before[axis];
        pixel.offset += (uint)pixel.at[axis] * w->strides[axis];
    }
    pixel.offset += outer * w->image_stride;
    return pixel;
}

INLINE struct spot tap_at(const struct window *w, uint inner)
{
    struct spot tap = {0};
    const uint channel = CHANNELS_INNER ? divide(&inner, &w->channels) : 0;
    FOR_AXES(axis) {
        const bool is_last = CHANNELS_INNER && axis == 3 - WINDOW_RANK;
        tap.at[axis] = (is_last ? inner : divide(&inner, &w->kernel_sizes[axis])) * (uint)w->dilations[axis];
        tap.offset += (uint)tap.at[axis] * w->strides[axis];
    }
    tap.offset += (CHANNELS_INNER ? channel : inner) * w->channel_stride;
    return tap;
}

/* The spots of the operand's two indices. An outer one from `end` on is far outside. */
INLINE struct spot outer_spot(const struct window *w, uint outer, uint end)
{
    struct spot spot = SUMS_PIXELS ? tap_at(w, outer) : pixel_at(w, outer);
    spot.at[2] = outer < end ? spot.at[2] : INT_MIN / 2;
    return spot;
}

INLINE struct spot inner_spot(const struct window *w, uint inner)
{
    return SUMS_PIXELS ? pixel_at(w, inner) : tap_at(w, inner);
}

/* These two take the spots in either order. */
INLINE bool is_inside(const struct window *w, const struct spot *pixel, const struct spot *tap)
{
    bool inside = true;
    FOR_AXES(axis)
        inside &= (uint)pixel->at[axis] + tap->at[axis] < (uint)w->sizes[axis];
    return inside;
}

INLINE int offset_of(const struct spot *pixel, const struct spot *tap)
{
    return as_int(pixel->offset + tap->offset);
}
