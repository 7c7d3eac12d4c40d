/* Maps whose operands disagree on the fastest axis. Each unit of work is a square of the last two axes. The
 * operands that run across it are first copied, transposed, to a tile. */
#include "codegen/emitter.h"

/* A CPU transposes squares of this side in its registers. */
#define SQUARE 8

/* The padding keeps a column of the tile out of one bank or cache set. */
static int tile_pitch(const struct description *description)
{
    return description->tile + (description->gpu ? 1 : SQUARE);
}

/* Declares the coordinates of the cell at `row` and `column`. Cells past an edge repeat the last. */
static void emit_cell(struct emitter *e, const char *row, const char *column)
{
    int across = e->description->outer_rank - 2;
    clt__line(e, "const int cell = (%s) * %d + %s;", row, tile_pitch(e->description), column);
    clt__line(e, "const INDEX i%d = min(top + %s, N(%d) - 1), i%d = min(left + %s, N(%d) - 1);", across, row,
              NUMBER_ACROSS, across + 1, column, NUMBER_LENGTH);
}

static void emit_stage(struct emitter *e, int n)
{
    const struct node *node = node_at(e, n);
    clt__line(e, "%s(tile%d, cell, b%d, %s);", FUNCTION(e, "stage", node->dtype, 1), n, node->buffer,
              clt__address(e, node, UINT64_MAX));
}

static void emit_gpu_staging(struct emitter *e)
{
    const struct description *description = e->description;
    int tile = description->tile;
    clt__line(e, "#pragma unroll");
    clt__open(e, "for (int turn = 0; turn < %d; turn++)", tile * tile / description->group);
    clt__line(e, "const uint place = turn * %d + id;", description->group);
    clt__line(e, "const int row = place %% %d, column = place / %d;", tile, tile);
    emit_cell(e, "row", "column");
    for (int n = 0; n < description->node_count; n++)
        if (node_at(e, n)->layout == LAYOUT_STAGED)
            emit_stage(e, n);
    clt__close(e);
    clt__line(e, "barrier(CLK_LOCAL_MEM_FENCE);");
}

static void emit_cpu_staging(struct emitter *e, int n)
{
    const struct node *node = node_at(e, n);
    int across = e->description->outer_rank - 2, tile = e->description->tile;
    /* A vector that starts inside the tensor may reach a width past its edge. */
    clt__open(e, "for (int column = 0; column < %d && left + (column & -%d) < N(%d); column += %d)", tile,
              e->width, NUMBER_LENGTH, SQUARE);
    clt__open(e, "for (int row = 0; row < %d && top + row < N(%d); row += %d)", tile, NUMBER_ACROSS, SQUARE);
    clt__open(e, "if (top + row + %d <= N(%d) && left + column + %d <= N(%d) && N(%d) == 1)", SQUARE,
              NUMBER_ACROSS, SQUARE, NUMBER_LENGTH, stride_number(node, across));
    emit_cell(e, "row", "column");
    clt__line(e, "%s(tile%d, cell, %d, b%d, %s, N(%d));", FUNCTION(e, "stage_square", node->dtype, SQUARE), n,
              tile_pitch(e->description), node->buffer, clt__address(e, node, UINT64_MAX),
              stride_number(node, across + 1));
    clt__close(e);
    clt__line(e, "else");
    clt__line(e, "#pragma unroll 1");
    clt__open(e, "for (int i = 0; i < %d; i++)", SQUARE * SQUARE);
    emit_cell(e, clt__phrase(e, "row + i %% %d", SQUARE), clt__phrase(e, "column + i / %d", SQUARE));
    emit_stage(e, n);
    clt__close(e);
    clt__close(e);
    clt__close(e);
}

void clt__emit_tiles(struct emitter *e)
{
    const struct description *description = e->description;
    int across = description->outer_rank - 2, along = across + 1, tile = description->tile;
    for (int n = 0; n < description->node_count; n++) {
        const struct dtype_info *type = &clt__dtypes[node_at(e, n)->dtype];
        if (node_at(e, n)->layout == LAYOUT_STAGED)
            clt__line(e, "TILE_SPACE %s tile%d[%d];", type->stored_as, n,
                      tile * tile_pitch(description) * (type->kind == KIND_COMPLEX ? 2 : 1));
    }
    clt__open_units(e, clt__phrase(e, "N(%d)", NUMBER_UNITS));
    clt__emit_coordinates(e, 0, description->outer_rank, "unit", false);
    clt__line(e, "const INDEX top = i%d * %d, left = i%d * %d;", across, tile, along, tile);
    for (int n = 0; n < description->node_count && !description->gpu; n++)
        if (node_at(e, n)->layout == LAYOUT_STAGED)
            emit_cpu_staging(e, n);
    if (description->gpu) {
        emit_gpu_staging(e);
        clt__line(e, "#pragma unroll 4");
    }

    int vectors = tile / e->width;
    clt__open(e, "for (int turn = id; turn < %d; turn += %d)", tile * vectors, description->group);
    clt__line(e, "const int row = turn / %d, column = turn %% %d * %d, cell = row * %d + column;", vectors,
              vectors, e->width, tile_pitch(description));
    clt__line(e, "const INDEX i%d = top + row, first = left + column;", across);
    clt__open(e, "if (i%d < N(%d) && first < N(%d))", across, NUMBER_ACROSS, NUMBER_LENGTH);
    clt__emit_lanes(e);
    clt__line(e, "const %s i%d = first + lanes;", TYPE(e, index_dtype(e), e->width), along);
    clt__emit_stores(e, false);
    clt__close(e);
    clt__close(e);
    clt__close(e);
}
