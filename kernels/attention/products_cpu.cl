/* The tiles of attention and of its gradient on a CPU.
 *
 * Each lane of a vector is a row. So the softmax needs nothing from other lanes, and all products multiply
 * vectors by single elements of the columns' lines, which need no transposition. A vector is one cache line. */
#include "attention/cpu.cl"

#define VECTORS (ROWS / WIDTH)

/* LINES by AT_ONCE vectors of sums fill three quarters of the registers. */
#ifdef __AVX512F__
#define AT_ONCE 4
#define WIDE __attribute__((min_vector_width(512)))
#else
#define AT_ONCE 1
#define WIDE
#endif

#define PITCH(size) (DIVIDE_UP((size) + LINES, WIDTH) * WIDTH)
#define WHOLE_LINES(count) (DIVIDE_UP(count, LINES) * LINES)

/* For `count` lines, rounded up to LINES: to[line] = to[line] * factors + the sum over i < depth of
 * elements[line * across + i * along] * vectors[i]. Without factors, `to` is only written. */
INLINE void multiply(global T *to, const T *factors, global const E *elements, int across, int along,
                     global const T *vectors, int count, int depth)
{
    for (int line = 0; line < count; line += LINES) {
        for (int first = 0; first < VECTORS; first += AT_ONCE) {
            T sums[LINES][AT_ONCE];
            UNROLL for (int l = 0; l < LINES; l++)
                UNROLL for (int j = 0; j < AT_ONCE; j++)
                    sums[l][j] = factors ? to[(line + l) * VECTORS + first + j] * factors[first + j] : (T)0;
            global const E *element = elements + line * across;
            global const T *vector = vectors + first;
            _Pragma("unroll 2") for (int i = 0; i < depth; i++, element += along, vector += VECTORS)
                UNROLL for (int l = 0; l < LINES; l++)
                    UNROLL for (int j = 0; j < AT_ONCE; j++)
                        sums[l][j] += element[l * across] * vector[j];
            UNROLL for (int l = 0; l < LINES; l++)
                UNROLL for (int j = 0; j < AT_ONCE; j++)
                    to[(line + l) * VECTORS + first + j] = sums[l][j];
        }
    }
}

/* Copies `count` lines of an operand, and pads them with zeros. That widens half types, and keeps lines that lie a
 * power of two apart out of each other's sets in the cache. */
INLINE void pack(global E *to, global const S *from, long stride, int count, int size)
{
    for (int line = 0; line < WHOLE_LINES(count); line++) {
        for (int i = 0; i < PITCH(size); i += WIDTH) {
            if (i < size)
                READ_SOON(from + (line + 2 * LINES) * stride + i);
            *(global T *)(to + line * PITCH(size) + i) = line < count ? features(from + line * stride, i, size) : 0;
        }
    }
}

/* Gives a row's lane the features of a line, times a factor. */
INLINE void put_row(global T *to, int row, global const S *line, int size, E factor)
{
    for (int first = 0; first < size; first += WIDTH) {
        BY_LANE(E) part = {features(line, first, size) * factor};
        for (int i = 0; i < min(WIDTH, size - first); i++)
            ((global E *)to)[(first + i) * ROWS + row] = part.lane[i];
    }
}

/* The reverse, for WIDTH features from `first` on. */
INLINE T row_of(global const T *from, int row, int first, int size)
{
    BY_LANE(E) part;
    UNROLL for (int i = 0; i < WIDTH; i++)
        part.lane[i] = ((global const E *)from)[min(first + i, size - 1) * ROWS + row];
    return part.all;
}

/* The columns that each row sees, and where its mask starts. */
struct sight {
    BY_LANE(BY_BITS(int, long)) begin[VECTORS], end[VECTORS];
    long mask[ROWS];
};

INLINE void set_sight(struct sight *sight, int row, int2 seen, long mask_row)
{
    sight->begin[row / WIDTH].lane[row % WIDTH] = seen.x;
    sight->end[row / WIDTH].lane[row % WIDTH] = seen.y;
    sight->mask[row] = mask_row;
}

/* The tile's first column lies `offset` elements into each row's mask. */
INLINE void apply_mask(global T *tile, const struct sight *sight, global const uchar *mask, long offset, long stride,
                       int rows, int count)
{
    global E *scores = (global E *)tile;
    for (int row = 0; MASK != NO_MASK && row < rows; row++)
        for (int i = 0; i < count; i++)
            scores[i * ROWS + row] = masked(scores[i * ROWS + row], mask, sight->mask[row] + offset + i * stride);
}

APART WIDE void hide(global T *scores, const struct sight *sight, int column, int count)
{
    for (int i = 0; i < count; i++) {
        const I own = (I)(column + i);
        for (int j = 0; j < VECTORS; j++)
            scores[i * VECTORS + j] =
                (own >= sight->begin[j].all) & (own < sight->end[j].all) ? scores[i * VECTORS + j] : (T)-INFINITY;
    }
}
