/* Maps whose operands disagree on the fastest axis. Each unit of work is a square of the last two axes. The
 * operands that run across it are first copied, transposed, to a tile. */
#include "codegen/emitter.h"

/* An odd pitch keeps a column of the tile out of one bank or cache set. */
static int tile_pitch(const struct description *description)
{
    return description->tile + 1;
}

static void emit_staging(struct emitter *e)
{
    const struct description *description = e->description;
    int across = description->outer_rank - 2, along = across + 1, tile = description->tile;
    if (description->gpu) {
        clt__line(e, "#pragma unroll");
        clt__open(e, "for (int turn = 0; turn < %d; turn++)", tile * tile / description->group);
        clt__line(e, "const uint cell = turn * %d + id;", description->group);
        clt__line(e, "const int row = cell %% %d, column = cell / %d;", tile, tile);
    } else {
        clt__open(e, "for (int column = 0; column < %d; column++) for (int row = 0; row < %d; row++)", tile,
                  tile);
    }
    clt__line(e, "const INDEX i%d = min(top + row, N(%d) - 1), i%d = min(left + column, N(%d) - 1);", across,
              NUMBER_ACROSS, along, NUMBER_LENGTH);
    for (int n = 0; n < description->node_count; n++) {
        const struct node *node = node_at(e, n);
        if (node->layout == LAYOUT_STAGED)
            clt__line(e, "%s(tile%d, row * %d + column, b%d, %s);", FUNCTION(e, "stage", node->dtype, 1), n,
                      tile_pitch(description), node->buffer, clt__address(node, UINT64_MAX).text);
    }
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
    clt__open_units(e, clt__phrase("N(%d)", NUMBER_UNITS).text);
    clt__emit_coordinates(e, 0, description->outer_rank, "unit", false);
    clt__line(e, "const INDEX top = i%d * %d, left = i%d * %d;", across, tile, along, tile);
    emit_staging(e);
    if (description->gpu) {
        clt__line(e, "barrier(CLK_LOCAL_MEM_FENCE);");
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
