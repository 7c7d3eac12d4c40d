/* Cuts the rows of a CSR matrix into tiles and pieces. */
#include "base/numbers.h"
#include "routines/sparse.h"

static int32_t length_of_row(const int32_t *indptr, int64_t row)
{
    return indptr[row + 1] - indptr[row];
}

/* As many rows from `first` on as fit. */
static struct sparse_tile take_rows(const int32_t *indptr, int64_t rows, int64_t first)
{
    struct sparse_tile tile = {.row = (int32_t)first, .kind = TILE_OF_SHORT_ROWS, .first = indptr[first]};
    int64_t end = smaller(first + SPARSE_TILE, rows), row = first;
    for (; row < end && indptr[row + 1] - tile.first <= SPARSE_TILE; row++)
        if (length_of_row(indptr, row) > SHORT_SPARSE_ROW)
            tile.kind = TILE_OF_LONG_ROWS;
    tile.rows = (int16_t)(row - first);
    tile.count = indptr[row] - tile.first;
    return tile;
}

/* The tile of a row that is too long for one. Its pieces are numbered from `first_piece` on. */
static struct sparse_tile cut_row(const int32_t *indptr, int64_t row, int32_t first_piece,
                                  struct sparse_tile *pieces)
{
    int64_t length = length_of_row(indptr, row);
    int32_t count = (int32_t)divide_up(length, SPARSE_TILE);
    for (int32_t i = 0; pieces && i < count; i++) {
        int32_t start = (int32_t)(length * i / count), end = (int32_t)(length * (i + 1) / count);
        pieces[first_piece + i] =
            (struct sparse_tile){first_piece + i, 1, TILE_OF_LONG_ROWS, indptr[row] + start, end - start};
    }
    return (struct sparse_tile){(int32_t)row, 1, TILE_THAT_JOINS, first_piece, count};
}

struct tile_counts clt__cut_into_tiles(const int32_t *indptr, int64_t rows, struct sparse_tile *tiles,
                                       struct sparse_tile *pieces)
{
    struct tile_counts counts = {0};
    for (int64_t row = 0; row < rows; counts.tiles++) {
        bool too_long = length_of_row(indptr, row) > SPARSE_TILE;
        struct sparse_tile tile =
            too_long ? cut_row(indptr, row, counts.pieces, pieces) : take_rows(indptr, rows, row);
        if (tiles)
            tiles[counts.tiles] = tile;
        counts.pieces += too_long ? tile.count : 0;
        row += tile.rows;
    }
    return counts;
}
