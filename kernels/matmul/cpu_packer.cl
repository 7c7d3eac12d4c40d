/* The packing of one operand in cpu.cl, which includes this for each. OWN(name) is that operand's macro or function. */

INLINE T OWN(decoded)(VECTOR(OWN(TYPE)) stored)
{
    const T values = DECODED(OWN(CODING), stored);
    return OWN(CODING) ? ROUNDED(values) : values;
}

INLINE T OWN(vector_at)(global const OWN(TYPE) *from)
{
#if NATIVE_CLANG
    typedef VECTOR(OWN(TYPE)) __attribute__((aligned(1))) Loose;
    return OWN(decoded)(*(global const Loose *)from);
#else
    return OWN(decoded)(vload8(0, from));
#endif
}

INLINE E OWN(element_at)(global const OWN(TYPE) *from)
{
    return OWN(decoded)((VECTOR(OWN(TYPE)))*from).s0;
}

#if OWN(WINDOW)

/* The last vector of a run overlaps the one before it, so that none reaches beyond the run. */
INLINE void OWN(copy_run)(global E *to, global const OWN(TYPE) *from, long stride, int count)
{
    if (stride == 1 && count >= 8) {
        for (int i = 0; i < count - 8; i += 8)
            store_anywhere(to + i, OWN(vector_at)(from + i));
        store_anywhere(to + count - 8, OWN(vector_at)(from + count - 8));
        return;
    }
    int i = 0;
#if NATIVE_CLANG
    for (; stride == 2 && i + 8 < count; i += 8)
        store_anywhere(to + i, (T)(OWN(vector_at)(from + 2 * i).even, OWN(vector_at)(from + 2 * i + 8).even));
#endif
    _Pragma("clang loop vectorize(disable) unroll(disable)") for (; i < count; i++)
        to[i] = OWN(element_at)(from + i * stride);
}

#endif

#if OWN(WINDOW) && (OWN(IS_FIRST) || SUMS_PIXELS)

#define PIXELS_AT_ONCE 24

/* A run of one pixel that is not all inside. It starts at the tap `first`, and after `skipped` of its channels. */
APART void OWN(pack_edge)(global E *to, global const OWN(TYPE) *from, const struct window *w, struct spot pixel,
                          const struct spot *first, int skipped, int count)
{
    const long channels = w->channels.value, column = pixel.at[2] + first->at[2];
    pixel.at[2] = -first->at[2]; /* so that only the other axes decide */
    const long inside = is_inside(w, &pixel, first) ? count : 0;
    const long before = -column * channels - skipped, until = before + w->sizes[2] * channels;
    const int start = before < 0 ? 0 : before < inside ? before : inside;
    const int end = until < start ? start : until < inside ? until : inside;
    pixel.offset += start * w->channel_stride;
    clear_run(to, start);
    OWN(copy_run)(to + start, from + offset_of(&pixel, first), as_int(w->channel_stride), end - start);
    clear_run(to + end, count - end);
}

/* A line for each pixel, of runs of channels. Taps that follow each other in memory make one run. */
APART void OWN(pack_windows)(global E *to, int pitch, global const OWN(TYPE) *from, const struct window *w, int outer,
                             int lines, int inner, int length)
{
    const int channels = w->channels.value, stride = as_int(w->channel_stride);
    const bool joins = w->dilations[2] == 1 && w->strides[2] == channels * w->channel_stride;
    const int run = joins ? channels * w->kernel_sizes[2].value : channels;
    for (int line = 0; line < lines; line += PIXELS_AT_ONCE) {
        struct spot pixels[PIXELS_AT_ONCE];
        const int height = min(PIXELS_AT_ONCE, lines - line);
        for (int i = 0; i < height; i++)
            pixels[i] = pixel_at(w, outer + line + i);
        for (int done = 0, count; done < length; done += count) {
            count = min(run - (inner + done) % run, length - done);
            const struct spot first = tap_at(w, inner + done), last = tap_at(w, inner + done + count - 1);
            const int skipped = (inner + done) % channels;
            for (int i = 0; i < height; i++) {
                global E *at = to + (line + i) * pitch + done;
                if (is_inside(w, &pixels[i], &first) & is_inside(w, &pixels[i], &last))
                    OWN(copy_run)(at, from + offset_of(&pixels[i], &first), stride, count);
                else
                    OWN(pack_edge)(at, from, w, pixels[i], &first, skipped, count);
            }
        }
    }
}

#elif OWN(WINDOW)

/* A line for each tap of each channel, of runs of pixels along the last axis. A tap has one edge in all channels. */
APART void OWN(pack_windows)(global E *to, int pitch, global const OWN(TYPE) *from, const struct window *w, int inner,
                             int lines, int outer, int length)
{
    const int step = w->steps[2], size = w->sizes[2];
    const int taps = w->kernel_sizes[0].value * w->kernel_sizes[1].value * w->kernel_sizes[2].value;
    const long stride = (long)step * as_int(w->strides[2]);
    for (int done = 0, count; done < length; done += count) {
        uint quotient = outer + done;
        struct spot pixel = pixel_at(w, quotient);
        count = min((int)(w->outputs[2].value - divide(&quotient, &w->outputs[2])), length - done);
        const int start = pixel.at[2];
        for (int line = 0; line < min(lines, taps); line++) {
            const struct spot tap = tap_at(w, inner + line);
            int first = 0, end = count;
            while (first < count && start + tap.at[2] + first * step < 0)
                first++;
            while (end > first && start + tap.at[2] + (end - 1) * step >= size)
                end--;
            pixel.at[2] = start + first * step;
            end = is_inside(w, &pixel, &tap) ? end : first;
            uint offset = pixel.offset + tap.offset + (uint)(first * stride);
            for (int same = line; same < lines; same += taps, offset += w->channel_stride) {
                global E *run = to + same * pitch + done;
                clear_run(run, first);
                OWN(copy_run)(run + first, from + as_int(offset), stride, end - first);
                clear_run(run + end, count - end);
            }
        }
    }
}

#else

/* Copies `lines` of `length` elements, which lie `line_stride` and `stride` apart, to lines `pitch` apart. */
APART void OWN(pack)(global E *to, int pitch, global const OWN(TYPE) *from, long line_stride, long stride, int lines,
                     int length)
{
    int whole_lines = 0, whole_length = length / 8 * 8;
    if (stride == 1) {
        for (; whole_lines < lines; whole_lines++)
            for (int i = 0; i < whole_length; i += 8)
                *(global T *)(to + whole_lines * pitch + i) = OWN(vector_at)(from + whole_lines * line_stride + i);
    } else if (line_stride == 1) {
        whole_lines = lines / 8 * 8;
        for (int i = 0; i < whole_length; i += 8) {
            for (int line = 0; line < whole_lines; line += 8) {
                T square[8];
                UNROLL for (int j = 0; j < 8; j++)
                    square[j] = OWN(vector_at)(from + (i + j) * stride + line);
                transpose(square);
                UNROLL for (int j = 0; j < 8; j++)
                    *(global T *)(to + (line + j) * pitch + i) = square[j];
            }
        }
    }
    for (int line = whole_length == length ? whole_lines : 0; line < lines; line++)
        for (int i = line < whole_lines ? whole_length : 0; i < length; i++)
            to[line * pitch + i] = OWN(element_at)(from + line * line_stride + i * stride);
}

#endif

#undef OWN
