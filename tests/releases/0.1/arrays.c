/* Making, viewing, joining and indexing tensors. */
#include "../expect.h"

static void creation(clt_tensor *x)
{
    clt_dims two = CLT_DIMS(2);
    clt_tensor *pair = FLOATS(1, 2), *grids[2];
    IS(clt_zeros(s, CLT_AUTO, two), "float32 2", 0, 0);
    IS(clt_ones(s, CLT_AUTO, two), "float32 2", 1, 1);
    IS(clt_empty(s, CLT_F32, two), "float32 2", 0, 0);
    IS(clt_full(s, CLT_F32, two, clt_int(s, 7)), "float32 2", 7, 7);
    IS(clt_zeros_like(s, pair), "float32 2", 0, 0);
    IS(clt_ones_like(s, pair), "float32 2", 1, 1);
    IS(clt_empty_like(s, pair), "float32 2", 0, 0);
    IS(clt_full_like(s, pair, clt_int(s, 7)), "float32 2", 7, 7);
    IS(clt_arange(s, CLT_AUTO, 1, 2, 0.5), "float32 2", 1, 1.5);
    IS(clt_arange_int(s, CLT_AUTO, 5, 0, -2), "int64 3", 5, 3, 1);
    IS(clt_linspace(s, CLT_AUTO, 1, 2, 3, true), "float32 3", 1, 1.5, 2);
    IS(clt_linspace_between(s, CLT_AUTO, clt_int(s, 1), clt_int(s, 2), 2, false), "float32 2", 1, 1.5);
    IS(clt_eye(s, CLT_AUTO, 2, 3, 1), "float32 2 3", 0, 1, 0, 0, 0, 1);
    IS(clt_tri(s, CLT_AUTO, 2, 3, 0), "float32 2 3", 1, 0, 0, 1, 1, 0);
    IS(clt_tril(s, x, 0), "float32 2 3", 1, 0, 0, 4, 5, 0);
    IS(clt_triu(s, x, 1), "float32 2 3", 0, 2, 3, 0, 0, 6);
    IS(clt_diag(s, x, 1), "float32 2", 2, 6);
    clt_meshgrid(s, TENSORS(pair, FLOATS(7, 8, 9)), CLT_INDEXING_XY, grids);
    IS(grids[1], "float32 3 2", 7, 7, 8, 8, 9, 9);
}

static void views(clt_tensor *x)
{
    clt_tensor *turned = clt_matrix_transpose(s, x), *parts[2];
    HOLDS(clt_size_of(x) == 6 && clt_shape_of(turned).at[0] == 3 && clt_strides_of(turned).at[1] == 3);
    FAILS(clt_reshape_with(s, turned, CLT_DIMS(6), CLT_COPY_NEVER), CLT_VALUE_ERROR);
    IS(clt_ravel(s, x), "float32 6", 1, 2, 3, 4, 5, 6);
    IS(clt_permute_dims(s, x, CLT_ALL_AXES), "float32 3 2", 1, 4, 2, 5, 3, 6);
    IS(clt_swapaxes(s, x, 0, -1), "float32 3 2", 1, 4, 2, 5, 3, 6);
    IS(clt_moveaxis(s, x, CLT_DIMS(0), CLT_DIMS(1)), "float32 3 2", 1, 4, 2, 5, 3, 6);
    IS(clt_slice(s, x, 1, CLT_NONE, CLT_NONE, -2), "float32 2 2", 3, 1, 6, 4);
    IS(clt_select(s, x, 1, -1), "float32 2", 3, 6);
    IS(clt_flip(s, x, CLT_DIMS(0)), "float32 2 3", 4, 5, 6, 1, 2, 3);
    IS(clt_rot90(s, x, 1, 0, 1), "float32 3 2", 3, 6, 2, 5, 1, 4);
    IS(clt_squeeze(s, clt_expand_dims(s, FLOATS(1, 2), CLT_DIMS(0, 2)), CLT_DIMS(0)), "float32 2 1", 1, 2);
    IS(clt_broadcast_to(s, FLOATS(1, 2), CLT_DIMS(2, 2)), "float32 2 2", 1, 2, 1, 2);
    IS(clt_as_strided(s, x, CLT_DIMS(2), CLT_DIMS(4), 1), "float32 2", 2, 6);
    IS(clt_diagonal(s, x, 0, 0, 1), "float32 2", 1, 5);
    IS(clt_sliding_window_view(s, FLOATS(1, 2, 3), CLT_DIMS(2), CLT_ALL_AXES), "float32 2 2", 1, 2, 2, 3);
    clt_broadcast_arrays(s, TENSORS(x, FLOATS(7)), parts);
    IS(parts[1], "float32 2 3", 7, 7, 7, 7, 7, 7);
    clt_unstack(s, x, 0, 2, parts);
    IS(parts[1], "float32 3", 4, 5, 6);
    clt_split(s, x, 1, 2, (int64_t[]){2, 1}, parts);
    IS(parts[1], "float32 2 1", 3, 6);
    clt_dims shape;
    clt_broadcast_shapes(s, LIST(clt_dims, CLT_DIMS(2, 1), CLT_DIMS(3)), &shape);
    HOLDS(shape.count == 2 && shape.at[0] == 2 && shape.at[1] == 3);
}

static void manipulation(void)
{
    clt_tensor *v = FLOATS(1, 2, 4);
    IS(clt_concat(s, TENSORS(v, FLOATS(9)), 0), "float32 4", 1, 2, 4, 9);
    IS(clt_stack(s, TENSORS(FLOATS(1), FLOATS(9)), 0), "float32 2 1", 1, 9);
    IS(clt_roll(s, v, CLT_DIMS(1), CLT_ALL_AXES), "float32 3", 4, 1, 2);
    IS(clt_tile(s, v, CLT_DIMS(2)), "float32 6", 1, 2, 4, 1, 2, 4);
    IS(clt_repeat(s, v, 2, CLT_NONE), "float32 6", 1, 1, 2, 2, 4, 4);
    IS(clt_repeat_each(s, v, INTS(2, 0, 1), 0), "float32 3", 1, 1, 4);
    IS(clt_pad(s, v, CLT_DIMS(2), CLT_DIMS(1), CLT_PAD_REFLECT, NULL), "float32 6", 4, 2, 1, 2, 4, 2);
    IS(clt_diff(s, v, 0, 1, NULL, NULL), "float32 2", 1, 2);
}

static void indexing(clt_tensor *x)
{
    IS(clt_index(s, x, CLT_SUBSCRIPTS(CLT_AT(1), CLT_NEWAXIS, CLT_ELLIPSIS, CLT_EVERY(2))), "float32 1 2", 4,
       6);
    IS(clt_index(s, x, CLT_SUBSCRIPTS(CLT_RANGE(0, 1), CLT_SLICE(2, 0, -1))), "float32 1 2", 3, 2);
    IS(clt_index(s, x, CLT_SUBSCRIPTS(CLT_ALL, CLT_BY(INTS(2, 0)))), "float32 2 2", 3, 1, 6, 4);
    clt_tensor *v = FLOATS(1, 2, 3), *ends = INTS(-1, 0);
    IS(clt_index(s, v, CLT_SUBSCRIPTS(CLT_WINDOW(clt_select(s, ends, 0, 0), 2))), "float32 2", 2, 3);
    IS(clt_take(s, v, ends, 0), "float32 2", 3, 1);
    IS(clt_take_along_axis(s, v, ends, 0), "float32 2", 3, 1);
    FAILS(clt_item(s, clt_take(s, v, INTS(3), 0)), CLT_INDEX_ERROR);

    clt_index_put(s, v, CLT_SUBSCRIPTS(CLT_BY(ends)), FLOATS(7, 8));
    clt_add_at(s, v, CLT_SUBSCRIPTS(CLT_BY(INTS(1, 1))), FLOATS(10, 20));
    IS(v, "float32 3", 8, 32, 7);
    clt_put_along_axis(s, v, ends, FLOATS(5, 6), 0);
    clt_scatter_add(s, v, INTS(0, 0), FLOATS(10, 20), 0);
    IS(v, "float32 3", 36, 32, 5);
}

static void writes_show_through_views_but_not_in_earlier_results(void)
{
    clt_tensor *v = FLOATS(1, 2, 3), *copy = clt_copy(s, v), *tail = clt_slice(s, v, 0, 1, CLT_NONE, 1);
    clt_fill(s, tail, 9);
    clt_assign(s, clt_select(s, v, 0, 1), clt_int(s, 8));
    IS(v, "float32 3", 1, 8, 9);
    clt_write(s, v, (float[]){4, 5, 6}, 3 * sizeof(float));
    IS(tail, "float32 2", 5, 6);
    IS(copy, "float32 3", 1, 2, 3);
}

int main(void)
{
    s = clt_open(NULL);
    clt_tensor *x = MATRIX(2, 1, 2, 3, 4, 5, 6);
    creation(x);
    views(x);
    manipulation();
    indexing(x);
    writes_show_through_views_but_not_in_earlier_results();
    return finish();
}
