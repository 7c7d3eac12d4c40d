/* Copies of an operand, for kernels that cannot read it where it lies. Each work-item writes `run` units. */

/* An operand as lines of elements. Mirrors lib/routines/matmul/repack.c. */
struct lines {
    long offset, batch_strides[2], line_stride, stride;
    long inner_batches, lines, units; /* `units` in a line of the copy */
    long length, total, run;          /* `total` units in the copy */
    int conjugates_a, conjugates_b;
};

/* Where line `number` starts, counting through all batches. */
INLINE long line_start(const struct lines *x, ulong number)
{
    const ulong batch = number / x->lines;
    return x->offset + batch / x->inner_batches * x->batch_strides[0] +
           batch % x->inner_batches * x->batch_strides[1] + number % x->lines * x->line_stride;
}

/* A unit is one vector, so that every line starts on one. Zeros pad it. */
kernel void align(global const S *from, struct lines x, global VECTOR(S) *to)
{
    const ulong first = get_global_id(0) * x.run, end = min(first + x.run, (ulong)x.total);
    for (ulong unit = first; unit < end; unit++) {
        const long start = unit % x.units * WIDTH;
        global const S *source = from + line_start(&x, unit / x.units) + start * x.stride;
        S elements[WIDTH];
#pragma unroll
        for (int i = 0; i < WIDTH; i++)
            elements[i] = start + i < x.length ? source[i * x.stride] : 0;
        to[unit] = PASTE(vload, WIDTH)(0, elements);
    }
}

/* A unit is a complex number c + di, which becomes the real block (c, d; -d, c). A row of real and imaginary
 * parts times such a matrix is the complex product, again as real and imaginary parts. The conjugate of
 * the row negates the block's second line. */
kernel void expand(global const S *from, struct lines x, global PASTE(S, 2) *to)
{
    const ulong first = get_global_id(0) * x.run, end = min(first + x.run, (ulong)x.total);
    for (ulong unit = first; unit < end;) {
        const ulong line = unit / x.units;
        global const S *source = from + 2 * line_start(&x, line);
        for (long column = unit - line * x.units; column < x.units && unit < end; column++, unit++) {
            const S real = source[2 * column * x.stride], stored = source[2 * column * x.stride + 1];
            const S imaginary = x.conjugates_b ? -stored : stored;
            const PASTE(S, 2) turned = (PASTE(S, 2))(-imaginary, real);
            to[2 * line * x.units + column] = (PASTE(S, 2))(real, imaginary);
            to[(2 * line + 1) * x.units + column] = x.conjugates_a ? -turned : turned;
        }
    }
}
