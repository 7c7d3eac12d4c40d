/* Matrix products on a CPU, with WIDTH 8 and one work-item per core.
 *
 * For each stretch of DEPTH inner elements, a work-item packs its rows of A into a block, then PANELS panels
 * of B at a time, which stay in the second cache level. ROWS rows of the block, which stay in the first, times
 * one panel are summed in registers. Packing absorbs every layout and widens half types. */
#include "matmul/product.cl"

/* A row of a panel is one cache line. */
#define LINE PASTE(E, PANEL)
#define SPAN (PANELS * PANEL)

#if HALF
#define STORE_SUMS OF(f32, store)
#else
#define STORE_SUMS FN(store)
#endif

INLINE E element_at(global const S *from, long at)
{
    return FN(decode)((VECTOR(S))from[at]).s0;
}

INLINE void transpose(T *v)
{
#ifdef OCLGRIND
    /* Its check of uninitialised values crashes on the joins below. */
    for (int i = 0; i < 8; i++) {
        for (int j = 0; j < i; j++) {
            E *upper = (E *)&v[j] + i, *lower = (E *)&v[i] + j, held = *upper;
            *upper = *lower;
            *lower = held;
        }
    }
#else
    T pairs[8], quads[8];
    UNROLL for (int i = 0; i < 8; i += 2) {
        pairs[i] = (T)(v[i].s0, v[i + 1].s0, v[i].s1, v[i + 1].s1, v[i].s4, v[i + 1].s4, v[i].s5, v[i + 1].s5);
        pairs[i + 1] = (T)(v[i].s2, v[i + 1].s2, v[i].s3, v[i + 1].s3, v[i].s6, v[i + 1].s6, v[i].s7, v[i + 1].s7);
    }
    UNROLL for (int i = 0; i < 4; i++) {
        T upper = pairs[i / 2 * 4 + i % 2], lower = pairs[i / 2 * 4 + i % 2 + 2];
        quads[2 * i] = (T)(upper.s01, lower.s01, upper.s45, lower.s45);
        quads[2 * i + 1] = (T)(upper.s23, lower.s23, upper.s67, lower.s67);
    }
    UNROLL for (int i = 0; i < 4; i++) {
        v[i] = (T)(quads[i].lo, quads[i + 4].lo);
        v[i + 4] = (T)(quads[i].hi, quads[i + 4].hi);
    }
#endif
}

/* Copies `lines` of `length` elements, which lie `line_stride` and `stride` apart, to lines `pitch` apart. */
APART void pack(global E *to, int pitch, global const S *from, long line_stride, long stride, int lines,
                int length)
{
    int whole_lines = 0, whole_length = length / 8 * 8;
    if (stride == 1) {
        for (; whole_lines < lines; whole_lines++)
            for (int i = 0; i < whole_length; i += 8)
                *(global T *)(to + whole_lines * pitch + i) = FN(load)(from, whole_lines * line_stride + i);
    } else if (line_stride == 1) {
        whole_lines = lines / 8 * 8;
        for (int i = 0; i < whole_length; i += 8) {
            for (int line = 0; line < whole_lines; line += 8) {
                T square[8];
                UNROLL for (int j = 0; j < 8; j++)
                    square[j] = FN(load)(from, (i + j) * stride + line);
                transpose(square);
                UNROLL for (int j = 0; j < 8; j++)
                    *(global T *)(to + (line + j) * pitch + i) = square[j];
            }
        }
    }
    for (int line = whole_length == length ? whole_lines : 0; line < lines; line++)
        for (int i = line < whole_lines ? whole_length : 0; i < length; i++)
            to[line * pitch + i] = element_at(from, line * line_stride + i * stride);
}

/* Padding reaches no result, but stale subnormals in it would be slow. */
INLINE void clear(global E *to, int count)
{
    for (int i = 0; i < count; i += 8)
        *(global T *)(to + i) = 0;
}

INLINE void multiply_rows(global LINE *sums, global const E *rows, global const LINE *panel, int depth, bool add)
{
#pragma OPENCL FP_CONTRACT ON
    LINE held[ROWS];
    UNROLL for (int row = 0; row < ROWS; row++)
        held[row] = 0;
#pragma unroll 4
    for (long i = 0; i < depth; i++) {
        UNROLL for (int row = 0; row < ROWS; row++)
            held[row] = rows[row * PITCH + i] * panel[i * PANELS] + held[row];
    }
    UNROLL for (int row = 0; row < ROWS; row++)
        sums[row * PANELS] = add ? sums[row * PANELS] + held[row] : held[row];
}

/* Each work-item has `scratch_size` elements of `scratch`: panels, a block, then the sums in the order of use. */
kernel void multiply(global const S *a, global const S *b, struct tiling t, global E *scratch, long scratch_size,
                     RESULT_PARAMETERS)
{
    global E *panels = scratch + get_global_id(0) * scratch_size, *block = panels + DEPTH * SPAN;
    global E *sums = block + t.tile_m * PITCH;

    for (uint number = get_global_id(0); number < t.pieces; number += get_global_size(0)) {
        const struct piece piece = piece_at(&t, number);
        if (is_unwanted(&t, &piece))
            continue;
        const int rows = min(t.tile_m, t.m - piece.row), columns = min(t.tile_n, t.n - piece.column);
        global const S *a_part = a + start_of(&t.a, &piece, piece.row);
        global const S *b_part = b + start_of(&t.b, &piece, piece.column);

        clear(block + rows * PITCH, (ROWS - 1 - (rows - 1) % ROWS) * PITCH);
        for (int done = 0; done < piece.depth; done += DEPTH) {
            const int depth = min(DEPTH, piece.depth - done);
            const bool first = done == 0, last = done + depth == piece.depth;
            pack(block, PITCH, a_part + done * t.a.inner_stride, t.a.outer_stride, t.a.inner_stride, rows, depth);
            for (int column = 0; column < columns; column += SPAN) {
                const int width = min(SPAN, columns - column);
                for (int i = 0; width % PANEL && i < depth; i++)
                    clear(panels + i * SPAN + width / PANEL * PANEL, PANEL);
                pack(panels, SPAN, b_part + done * t.b.inner_stride + column * t.b.outer_stride, t.b.inner_stride,
                     t.b.outer_stride, depth, width);

                for (int row = 0; row < rows; row += ROWS) {
                    global E *saved = sums + (first && last ? 0 : column * t.tile_m + row * SPAN);
                    for (int i = 0; i < width; i += PANEL)
                        multiply_rows((global LINE *)(saved + i), block + row * PITCH, (global const LINE *)(panels + i),
                                      depth, !first);
                    for (int down = 0; last && down < min(ROWS, rows - row); down++) {
                        const long start = piece.matrix + (piece.row + row + down) * ROW_PITCH(t) + piece.column + column;
                        global const E *line = saved + down * SPAN;
                        int i = 0;
#if PARTIAL
                        for (; i + WIDTH <= width; i += WIDTH)
                            STORE_SUMS(partial_sums, start + i, *(global const T *)(line + i));
#elif !RAGGED
                        for (; i < width; i += WIDTH)
                            EMIT(start + i, BLENDED(T, start + i, *(global const T *)(line + i)));
#endif
#if RAGGED
                        for (; i < width; i++)
                            EMIT_ONE(start + i, BLENDED(E, start + i, line[i]));
#endif
                    }
                }
            }
        }
    }
}
