/* Fuzzes sequences of calls. Each must give a result or an error, and closing must release everything. */
#include "arguments.h"

#include <stdlib.h>

#define MOST_CALLS 48
#define MOST_HOST_BYTES 4096

#define X take_tensor(sequence)
#define INTEGER take_integer(sequence)
#define AXIS take_axis(sequence)
#define REAL take_real(sequence)
#define DIMS take_dims(sequence)
#define DTYPE take_dtype(sequence)
#define FLAG take_choice(sequence->input, 2)
#define ENUM take_choice(sequence->input, 6)
#define TENSORS take_tensors(sequence), sequence->listed
#define SUBSCRIPTS take_subscripts(sequence), sequence->subscripts
#define ONE_OF(functions) (functions)[take_choice(sequence->input, COUNT_OF(functions))]

static clt_tensor *(*const unary[])(clt_scope *, clt_tensor *) = {
    clt_negative,    clt_square,     clt_abs,           clt_sign,       clt_round,       clt_real,
    clt_imag,        clt_conj,       clt_isnan,         clt_sqrt,       clt_logical_not, clt_bitwise_invert,
    clt_exp,         clt_log,        clt_sin,           clt_tanh,       clt_relu,        clt_gelu,
    clt_copy,        clt_zeros_like, clt_to_device,     clt_keep,       clt_ravel,       clt_matrix_transpose,
    clt_flatnonzero, clt_nonzero,    clt_unique_values, clt_nan_to_num, clt_corrcoef};

static clt_tensor *(*const binary[])(clt_scope *, clt_tensor *, clt_tensor *) = {
    clt_add,     clt_subtract,  clt_multiply, clt_divide,        clt_floor_divide,       clt_pow,
    clt_maximum, clt_less,      clt_equal,    clt_bitwise_xor,   clt_bitwise_left_shift, clt_atan2,
    clt_prelu,   clt_full_like, clt_matmul,   clt_masked_select, clt_array_equal};

static clt_tensor *(*const ternary[])(clt_scope *, clt_tensor *, clt_tensor *,
                                      clt_tensor *) = {clt_where, clt_clip, clt_histogram, clt_interp};

static clt_tensor *(*const reductions[])(clt_scope *, clt_tensor *, clt_dims, bool) = {
    clt_sum,           clt_prod,      clt_mean,    clt_max,    clt_argmin, clt_any,
    clt_count_nonzero, clt_logsumexp, clt_nanmean, clt_nanmax, clt_median};

static clt_tensor *(*const with_dims[])(clt_scope *, clt_tensor *, clt_dims) = {
    clt_reshape, clt_permute_dims, clt_flip, clt_expand_dims, clt_squeeze, clt_broadcast_to, clt_tile};

static clt_tensor *(*const with_two_dims[])(clt_scope *, clt_tensor *, clt_dims,
                                            clt_dims) = {clt_roll, clt_moveaxis, clt_sliding_window_view};

static clt_tensor *(*const along_axis[])(clt_scope *, clt_tensor *, int64_t, bool) = {
    clt_sort, clt_argsort, clt_cumulative_sum, clt_cumulative_prod};

static clt_tensor *(*const by_diagonal[])(clt_scope *, clt_tensor *, int64_t) = {clt_tril, clt_triu,
                                                                                 clt_diag};

static clt_status (*const computing[])(clt_scope *, clt_tensor *) = {clt_eval, clt_prefetch, clt_to_host,
                                                                     clt_sync};

static clt_tensor *from_host(struct sequence *sequence)
{
    clt_dtype dtype = DTYPE;
    clt_dims shape = CLT_DIMS(take_choice(sequence->input, 9), take_choice(sequence->input, 9));
    shape.count = take_choice(sequence->input, 3);
    uint8_t data[MOST_HOST_BYTES] = {0};
    for (size_t i = 0, step = 1 + (size_t)take_choice(sequence->input, 16); i < sizeof data; i += step)
        data[i] = dtype == CLT_BOOL ? 1 : i / step % 3;
    return clt_from_host(sequence->s, dtype, shape, data);
}

/* Whether the call has succeeded, and any tensor that it gave. */
struct outcome {
    bool done;
    clt_tensor *result;
};

static struct outcome gave(clt_tensor *result)
{
    return (struct outcome){result, result};
}

static struct outcome ended(clt_status status)
{
    return (struct outcome){status == CLT_OK, NULL};
}

static struct outcome read_or_write(struct sequence *sequence)
{
    clt_scope *s = sequence->s;
    clt_tensor *x = X;
    size_t bytes = (size_t)clt_size_of(x) * clt_dtype_size(clt_dtype_of(x));
    bytes = bytes <= MOST_HOST_BYTES ? bytes : 1;
    void *data = calloc(bytes + !bytes, 1);
    int way = take_choice(sequence->input, 3);
    clt_event *event = way == 0 ? clt_read_async(s, x, data, bytes) : NULL;
    clt_status status = way == 0   ? clt_event_wait(s, event)
                        : way == 1 ? clt_read(s, x, data, bytes)
                                   : clt_write(s, x, data, bytes);
    clt_event_release(event);
    free(data);
    return ended(status);
}

static struct outcome end_capture(struct sequence *sequence)
{
    clt_graph_release(sequence->graph);
    sequence->graph = clt_end_capture(sequence->s, TENSORS);
    return (struct outcome){sequence->graph, NULL};
}

static struct outcome map_and_use(struct sequence *sequence)
{
    clt_tensor *x = X;
    if (!clt_map(sequence->s, x, FLAG ? CLT_READ : CLT_READ_WRITE))
        return ended(clt_error(sequence->s));
    clt_tensor *result = clt_add(sequence->s, x, X);
    REQUIRE(clt_unmap(sequence->s, x) == CLT_OK || !result);
    return gave(result);
}

static struct outcome exchange(struct sequence *sequence)
{
    return gave(clt_from_dlpack(sequence->s, clt_to_dlpack(sequence->s, X, FLAG)));
}

static struct outcome describe(struct sequence *sequence)
{
    char text[200];
    size_t length = FLAG ? clt_explain(sequence->s, X, text, sizeof text)
                         : clt_format(sequence->s, X, "x", text, sizeof text);
    return (struct outcome){length > 0, NULL};
}

/* The compiler decides in what order the arguments take their bytes. Any order will do. */
#define CALLS(GIVES, ENDS, OTHER)                                                               \
    GIVES(ONE_OF(unary), X)                                                                     \
    GIVES(ONE_OF(binary), X, X)                                                                 \
    GIVES(ONE_OF(ternary), X, X, X)                                                             \
    GIVES(ONE_OF(reductions), X, DIMS, FLAG)                                                    \
    GIVES(ONE_OF(with_dims), X, DIMS)                                                           \
    GIVES(ONE_OF(with_two_dims), X, DIMS, DIMS)                                                 \
    GIVES(ONE_OF(along_axis), X, INTEGER, FLAG)                                                 \
    GIVES(ONE_OF(by_diagonal), X, INTEGER)                                                      \
    GIVES(clt_int, INTEGER)                                                                     \
    GIVES(clt_float, REAL)                                                                      \
    GIVES(clt_astype, X, DTYPE)                                                                 \
    GIVES(clt_full, DTYPE, DIMS, X)                                                             \
    GIVES(clt_arange, DTYPE, REAL, REAL, REAL)                                                  \
    GIVES(clt_arange_int, DTYPE, INTEGER, INTEGER, INTEGER)                                     \
    GIVES(clt_linspace, DTYPE, REAL, REAL, INTEGER, FLAG)                                       \
    GIVES(clt_eye, DTYPE, INTEGER, INTEGER, INTEGER)                                            \
    GIVES(clt_tri, DTYPE, INTEGER, INTEGER, INTEGER)                                            \
    GIVES(clt_random_normal, 1, 2, DTYPE, DIMS, REAL, REAL)                                     \
    GIVES(clt_random_integers, 1, 2, DTYPE, DIMS, INTEGER, INTEGER)                             \
    GIVES(clt_random_permutation, 1, 2, INTEGER)                                                \
    GIVES(clt_slice, X, AXIS, INTEGER, INTEGER, INTEGER)                                        \
    GIVES(clt_select, X, AXIS, INTEGER)                                                         \
    GIVES(clt_as_strided, X, DIMS, DIMS, INTEGER)                                               \
    GIVES(clt_view, X, DTYPE)                                                                   \
    GIVES(clt_diagonal, X, INTEGER, AXIS, AXIS)                                                 \
    GIVES(clt_rot90, X, AXIS, AXIS, AXIS)                                                       \
    GIVES(clt_concat, TENSORS, INTEGER)                                                         \
    GIVES(clt_stack, TENSORS, AXIS)                                                             \
    GIVES(clt_repeat, X, INTEGER, INTEGER)                                                      \
    GIVES(clt_repeat_each, X, X, INTEGER)                                                       \
    GIVES(clt_pad, X, DIMS, DIMS, ENUM, X)                                                      \
    GIVES(clt_diff, X, AXIS, AXIS, X, X)                                                        \
    GIVES(clt_index, X, SUBSCRIPTS)                                                             \
    GIVES(clt_take, X, X, INTEGER)                                                              \
    GIVES(clt_take_along_axis, X, X, INTEGER)                                                   \
    GIVES(clt_softmax, X, AXIS)                                                                 \
    GIVES(clt_layer_norm, X, DIMS, X, X, REAL)                                                  \
    GIVES(clt_var, X, DIMS, REAL, FLAG)                                                         \
    GIVES(clt_quantile, X, REAL, DIMS, FLAG)                                                    \
    GIVES(clt_vector_norm, X, DIMS, REAL, FLAG)                                                 \
    GIVES(clt_average, X, X, DIMS, FLAG)                                                        \
    GIVES(clt_tensordot, X, X, DIMS, DIMS)                                                      \
    GIVES(clt_vecdot, X, X, AXIS)                                                               \
    GIVES(clt_matmul_as, X, X, DTYPE)                                                           \
    GIVES(clt_scaled_linear, X, X, X, X)                                                        \
    GIVES(clt_searchsorted, X, X, ENUM, X)                                                      \
    GIVES(clt_isin, X, X, FLAG)                                                                 \
    GIVES(clt_bincount, X, X, INTEGER)                                                          \
    GIVES(clt_top_k, X, INTEGER, AXIS, FLAG, sequence->listed)                                  \
    GIVES(clt_unique_inverse, X, sequence->listed)                                              \
    ENDS(ONE_OF(computing), X)                                                                  \
    ENDS(clt_eval_many, TENSORS)                                                                \
    ENDS(clt_assign, X, X)                                                                      \
    ENDS(clt_fill, X, REAL)                                                                     \
    ENDS(clt_index_put, X, SUBSCRIPTS, X)                                                       \
    ENDS(clt_add_at, X, SUBSCRIPTS, X)                                                          \
    ENDS(clt_put_along_axis, X, X, X, AXIS)                                                     \
    ENDS(clt_scatter_add, X, X, X, AXIS)                                                        \
    ENDS(clt_unstack, X, AXIS, take_choice(sequence->input, MOST_LISTED + 1), sequence->listed) \
    ENDS(clt_split, X, AXIS, 2, (int64_t[]){INTEGER, INTEGER}, sequence->listed)                \
    OTHER(gave(from_host(sequence)))                                                            \
    OTHER(read_or_write(sequence))                                                              \
    OTHER(ended(clt_begin_capture(sequence->s)))                                                \
    OTHER(end_capture(sequence))                                                                \
    ENDS(clt_replay, sequence->graph)                                                           \
    OTHER(map_and_use(sequence))                                                                \
    OTHER(exchange(sequence))                                                                   \
    OTHER(describe(sequence))                                                                   \
    OTHER(ended(clt_wait(sequence->s)))

#define COUNT_CALL(...) 1,
#define TRY_OTHER(call) \
    if (choice-- == 0)  \
        return call;
#define TRY_GIVES(function, ...) TRY_OTHER(gave(function(sequence->s, __VA_ARGS__)))
#define TRY_ENDS(function, ...) TRY_OTHER(ended(function(sequence->s, __VA_ARGS__)))

static struct outcome call(struct sequence *sequence)
{
    int choice = take_choice(sequence->input, sizeof((char[]){CALLS(COUNT_CALL, COUNT_CALL, COUNT_CALL)}));
    CALLS(TRY_GIVES, TRY_ENDS, TRY_OTHER)
    abort();
}

static void step(struct sequence *sequence)
{
    int choice = take_choice(sequence->input, 256);
    clt_tensor **slot = &sequence->slots[choice % SLOTS];
    sequence->s = sequence->scopes[choice / SLOTS % COUNT_OF(sequence->scopes)];
    struct outcome outcome = call(sequence);
    if (check_outcome(sequence->s, outcome.done) && outcome.result) {
        clt_retain(outcome.result);
        clt_release(*slot);
        *slot = outcome.result;
    }
    if (choice >= 128)
        clt_clear(sequence->s);
}

static void fill_slots(struct sequence *sequence, clt_scope *s)
{
    static const int64_t numbers[4 * 40] = {1, 0, 2, 1};
    clt_tensor *first[SLOTS] = {clt_from_host(s, CLT_F32, CLT_DIMS(3, 4), numbers),
                                clt_from_host(s, CLT_I64, CLT_DIMS(4), numbers),
                                clt_from_host(s, CLT_BOOL, CLT_DIMS(3, 4), numbers),
                                clt_from_host(s, CLT_F16, CLT_DIMS(4, 40), numbers),
                                clt_random_uniform(s, 0, 0, CLT_F32, CLT_DIMS(40, 600), 0, 1),
                                clt_zeros(s, CLT_C64, CLT_DIMS(2, 1, 4)),
                                clt_int(s, 1),
                                clt_zeros(s, CLT_I32, CLT_DIMS(0, 4))};
    for (int i = 0; i < SLOTS; i++)
        sequence->slots[i] = clt_retain(first[i]);
}

void write_seeds(void)
{
    uint8_t bytes[128];
    for (unsigned seed = 0; seed < 200; seed++) {
        unsigned state = seed;
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (uint8_t)rand_r(&state);
        add_seed(bytes, sizeof bytes);
    }
}

void try_input(struct input *input)
{
    static const char *const settings[] = {NULL, "fusion=0", "schedule=cpu", "schedule=gpu",
                                           "memory_limit=256K"};
    int device = take_choice(input, DEVICE_COUNT);
    clt_scope *s = open_idle_scope(device, settings[take_choice(input, COUNT_OF(settings))]);
    clt_scope *other = open_idle_scope(0, NULL);
    struct sequence sequence = {
        input, {s, clt_nest(s), clt_stream(s)}, .foreign = clt_ones(other, CLT_F32, CLT_DIMS(4))};
    fill_slots(&sequence, s);
    for (int i = 0; i < MOST_CALLS && input->size; i++)
        step(&sequence);

    /* Scopes first, since a tensor may outlive them all. */
    for (int i = 0; i < COUNT_OF(sequence.scopes); i++)
        clt_close(sequence.scopes[i]);
    for (int i = 0; i < SLOTS; i++)
        clt_release(sequence.slots[i]);
    clt_graph_release(sequence.graph);
    close_idle_scope(other);
}
