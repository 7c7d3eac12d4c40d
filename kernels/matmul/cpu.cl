/* Matrix products on a CPU, with WIDTH 8 and one work-item per core.
 *
 * For each stretch of DEPTH inner elements, a work-item packs its rows of A into a block, then PANELS panels
 * of B at a time, which stay in the second cache level. ROWS rows of the block, which stay in the first, times
 * a panel or a few are summed in registers. Packing absorbs every layout, type and loader. */
#include "matmul/product.cl"
#include "matmul/decoding.cl"

/* ABREAST panels have their sums in registers at once: AVX-512 has four times the room of AVX2. All the panels take half
 * of a 512 KiB second level. Where they are read one at a time, an odd count spreads each over all sets. */
#ifdef __AVX512F__
#define ABREAST 4
#define PANELS 8
#define WIDE_VECTORS __attribute__((min_vector_width(512)))
#else
#define ABREAST 1
#define PANELS 7
#define WIDE_VECTORS
#endif

/* A row of a panel is one cache line. */
#define LINE PASTE(E, PANEL)
#define SPAN (PANELS * PANEL)

#if HALF
#define STORE_SUMS OF(f32, store)
#else
#define STORE_SUMS FN(store)
#endif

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

INLINE void store_anywhere(global E *to, T values)
{
    STORE_SUMS(to, 0, values);
}

INLINE void clear_run(global E *to, int count)
{
    int i = 0;
    for (; i + 8 <= count; i += 8)
        store_anywhere(to + i, 0);
    _Pragma("clang loop vectorize(disable) unroll(disable)") for (; i < count; i++)
        ((volatile global E *)to)[i] = 0;
}

#define A_IS_FIRST 1
#define OWN(name) A_##name
#include "matmul/cpu_packer.cl"

#define B_IS_FIRST 0
#define OWN(name) B_##name
#include "matmul/cpu_packer.cl"

#if B_SCALED
/* Multiplies packed lines, one for each inner index from `inner` on, by their scales. `factors` is a spare line. */
APART void scale(global E *lines, global E *factors, global const E *scales, const struct scaling *s, int inner,
                 int depth, int outer, int width)
{
    for (int line = 0; line < depth; line++, lines += SPAN) {
        if (line == 0 || (inner + line) % s->block.value == 0)
            for (int i = 0; i < (width + 7 & -8); i++)
                factors[i] = i < width ? scales[scale_at(s, outer + i, inner + line)] : 0;
        for (int i = 0; i < width; i += 8)
            *(global T *)(lines + i) = ROUNDED(*(global T *)(lines + i) * *(global T *)(factors + i));
    }
}
#endif

/* Padding reaches no result, but stale subnormals in it would be slow. */
INLINE void clear(global E *to, int count)
{
    for (int i = 0; i < count; i += 8)
        *(global T *)(to + i) = 0;
}

INLINE void multiply_abreast(global LINE *sums, global const E *rows, global const LINE *panels, int depth, bool add,
                             int count)
{
#pragma OPENCL FP_CONTRACT ON
    LINE held[ROWS][ABREAST];
#define FOR_SUMS(row, panel) \
    UNROLL for (int row = 0; row < ROWS; row++) UNROLL for (int panel = 0; panel < ABREAST; panel++) if (panel < count)
    FOR_SUMS(row, panel)
        held[row][panel] = 0;
#if ABREAST == 1
#pragma unroll 4
#endif
    for (long i = 0; i < depth; i++)
        FOR_SUMS(row, panel)
            held[row][panel] = rows[row * PITCH + i] * panels[i * PANELS + panel] + held[row][panel];
    FOR_SUMS(row, panel)
        sums[row * PANELS + panel] = add ? sums[row * PANELS + panel] + held[row][panel] : held[row][panel];
}

#if ABREAST > 1
APART
#else
INLINE
#endif
WIDE_VECTORS void multiply_rows(global LINE *sums, global const E *rows, global const LINE *panels, int depth, bool add,
                                int count)
{
    for (int i = 0; i < count; i += ABREAST) {
        UNROLL for (int abreast = 1; abreast <= ABREAST; abreast++)
            if (abreast == min(count - i, ABREAST))
                multiply_abreast(sums + i, rows, panels + i, depth, add, abreast);
    }
}

/* Each work-item has `scratch_size` elements of `scratch`: panels and a spare line, a block, then the sums in the order of use. */
kernel void multiply(global const A_TYPE *a, global const B_TYPE *b, struct tiling t, global const E *scales,
                     global E *scratch, long scratch_size, RESULT_PARAMETERS)
{
    global E *panels = scratch + get_global_id(0) * scratch_size, *block = panels + (DEPTH + 1) * SPAN;
    global E *sums = block + t.tile_m * PITCH;

    for (uint number = get_global_id(0); number < t.pieces; number += get_global_size(0)) {
        const struct piece piece = piece_at(&t, number);
        if (is_unwanted(&t, &piece))
            continue;
        const int rows = min(t.tile_m, t.m - piece.row), columns = min(t.tile_n, t.n - piece.column);
        global const A_TYPE *a_part = a + start_of(&t.a, &piece, piece.row);
        global const B_TYPE *b_part = b + start_of(&t.b, &piece, piece.column);

        clear(block + rows * PITCH, (ROWS - 1 - (rows - 1) % ROWS) * PITCH);
        for (int done = 0; done < piece.depth; done += DEPTH) {
            const int depth = min(DEPTH, piece.depth - done);
            const bool first = done == 0, last = done + depth == piece.depth;
#if A_WINDOW
            A_pack_windows(block, PITCH, a_part, &t.window, piece.row, rows, piece.first + done, depth);
#else
            A_pack(block, PITCH, a_part + done * t.a.inner_stride, t.a.outer_stride, t.a.inner_stride, rows, depth);
#endif
            for (int column = 0; column < columns; column += SPAN) {
                const int width = min(SPAN, columns - column);
                for (int i = 0; width % PANEL && i < depth; i++)
                    clear(panels + i * SPAN + width / PANEL * PANEL, PANEL);
#if B_WINDOW
                B_pack_windows(panels, SPAN, b_part, &t.window, piece.first + done, depth, piece.column + column, width);
#else
                B_pack(panels, SPAN, b_part + done * t.b.inner_stride + column * t.b.outer_stride, t.b.inner_stride,
                       t.b.outer_stride, depth, width);
#endif
#if B_SCALED
                scale(panels, panels + DEPTH * SPAN, scales, &t.scaling, piece.first + done, depth, piece.column + column,
                      width);
#endif

                for (int row = 0; row < rows; row += ROWS) {
                    global E *saved = sums + (first && last ? 0 : column * t.tile_m + row * SPAN);
                    multiply_rows((global LINE *)saved, block + row * PITCH, (global const LINE *)panels, depth, !first,
                                  (width + PANEL - 1) / PANEL);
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
