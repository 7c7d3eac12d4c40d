/* Ordinary and absurd arguments for each type in the public headers.
 *
 * An array or a block of memory is as long as the count beside it claims, unless no memory could be: a
 * library cannot see through that lie. */
#include "calls/calls.h"

#include <limits.h>
#include <string.h>
#include <sys/mman.h>

#include "crafted.h"
#include "io/dlpack.h"
#include "shim/shim.h"

#define BIT(n) ((int64_t)1 << (n))
#define LONGEST_LIST 100
#define MEMORY_BYTES ((size_t)64 << 20)

/* The index of a supply's NULL. */
#define LAST(count) ((count)-1)

static clt_scope *home, *abroad;
static char *memory;
static FILE *sink;

static union datum pointer(const void *address)
{
    return (union datum){.pointer = (void *)address};
}

/* ---- Numbers */

#define SUPPLY_OF(name, member, type, ...)              \
    static const type name##s[] = {__VA_ARGS__};        \
    static union datum make_##name(int which)           \
    {                                                   \
        return (union datum){.member = name##s[which]}; \
    }

SUPPLY_OF(truth, truth, bool, false, true)
SUPPLY_OF(integer, integer, int, 0, 1, -1, 2, 31, 32, -33, 1 << 20, INT_MAX, INT_MIN)
SUPPLY_OF(length, integer, int, 1, 2, 0, 3, 33, LONGEST_LIST, -1, INT_MIN)
SUPPLY_OF(choice, integer, int, 0, 1, 2, 3, 4, 5, 6, -1, 64, INT_MAX, INT_MIN)
SUPPLY_OF(dtype, integer, int, CLT_F32, CLT_I64, CLT_U32, CLT_AUTO, CLT_BOOL, CLT_I8, CLT_U64, CLT_BF16,
          CLT_C64, CLT_C128 + 1, -2, INT_MAX, INT_MIN)
SUPPLY_OF(wide, wide, int64_t, 0, 1, 2, -1, BIT(31), BIT(32), BIT(40), BIT(62), -BIT(62), INT64_MAX,
          INT64_MIN, INT64_MIN + 1)
SUPPLY_OF(size, wide, int64_t, 16, 8, 0, 1, 4096, INT64_MIN, -1)
SUPPLY_OF(real, real, double, 0, 1, 2, 0.5, -1, 0x1p-1074, 0x1p63, -0x1p63, 1e308, -1e308, INFINITY,
          -INFINITY, NAN)
SUPPLY_OF(dim, dims, clt_dims, {1, {0}}, {1, {1}}, {1, {2}}, {2, {2, 2}}, {2, {1, 0}}, {0, {0}}, {-1, {0}},
          {1, {-1}}, {2, {0, 0}}, {1, {BIT(31)}}, {1, {BIT(40)}}, {1, {INT64_MAX}}, {1, {INT64_MIN}},
          {2, {BIT(30), BIT(30)}}, {2, {BIT(32), BIT(32)}}, {2, {0, BIT(60)}}, {3, {0, INT64_MAX, INT64_MAX}},
          {2, {INT64_MAX, INT64_MAX}}, {2, {INT64_MIN, -1}}, {2, {-BIT(62), BIT(62)}}, {CLT_MAX_RANK, {0}},
          {CLT_MAX_RANK + 1, {0}}, {INT_MAX, {0}}, {-2, {0}}, {INT_MIN, {0}})

/* ---- Tensors */

#define MAPPED 7
#define PLAIN_TENSORS 8
#define TENSORS 19

static clt_tensor *new_tensor(int which)
{
    static const float reals[] = {1, 2, 3, 4, 5, 6, 7, 8};
    static const int64_t integers[] = {0, 1, 1, 0};
    clt_scope *s = which == TENSORS - 2 ? abroad : home;
    clt_dims ones = {CLT_MAX_RANK, {0}};
    switch (which) {
    case 1:
        return clt_from_host(s, CLT_F32, CLT_DIMS(2), reals);
    case 2:
        return clt_from_host(s, CLT_I64, CLT_DIMS(2), integers);
    case 3:
        return clt_from_host(s, CLT_I64, CLT_DIMS(2, 2), integers);
    case 4:
        return clt_ones(s, CLT_BOOL, CLT_DIMS(2, 2));
    case 5:
        return clt_int(s, 1);
    case 6:
        return clt_from_host(s, CLT_C64, CLT_DIMS(2, 2), reals);
    case MAPPED: {
        clt_tensor *mapped = clt_from_host(s, CLT_F32, CLT_DIMS(3), reals);
        clt_map(s, mapped, CLT_READ_WRITE);
        return mapped;
    }
    case 8:
        return clt_zeros(s, CLT_I64, CLT_DIMS(0));
    case 9:
        return clt_zeros(s, CLT_F32, CLT_DIMS(0, BIT(60)));
    case 10:
        return clt_zeros(s, CLT_I8, CLT_DIMS(BIT(60), 0));
    case 11:
        return clt_broadcast_to(s, clt_from_host(s, CLT_F32, CLT_NO_DIMS, reals), CLT_DIMS(BIT(30), BIT(30)));
    case 12:
        return clt_ones(s, CLT_BOOL, CLT_DIMS(BIT(60)));
    case 13:
        return clt_arange_int(s, CLT_I64, 0, BIT(59), 1);
    case 14:
        return clt_ones(s, CLT_F32, CLT_DIMS(BIT(55)));
    case 15:
        return clt_int(s, INT64_MIN);
    case 16:
        for (int axis = 0; axis < ones.count; axis++)
            ones.at[axis] = 1;
        return clt_ones(s, CLT_F32, ones);
    case LAST(TENSORS):
        return NULL;
    default:
        return clt_from_host(s, CLT_F32, CLT_DIMS(2, 2), reals);
    }
}

static union datum make_tensor(int which)
{
    return pointer(clt_retain(new_tensor(which)));
}

static void dispose_of_tensor(void *x)
{
    while (clt_unmap(home, x) == CLT_OK || clt_unmap(abroad, x) == CLT_OK)
        ;
    clt_release(x);
}

/* An array of LONGEST_LIST copies of a value; or NULL if `missing`. A call may take several of one type. */
#define LIST_OF(type, missing, ...)                                  \
    static type lists[MOST_PARAMETERS][LONGEST_LIST];                \
    static int turn;                                                 \
    if (missing)                                                     \
        return pointer(NULL);                                        \
    __typeof__(lists[0][0]) *list = lists[turn++ % MOST_PARAMETERS]; \
    list[0] = (__VA_ARGS__);                                         \
    for (int i = 1; i < LONGEST_LIST; i++)                           \
        list[i] = list[0];                                           \
    return pointer(list)

/* Only a call's own arguments are unmapped after it. */
static clt_tensor *listed_tensor(int which)
{
    return new_tensor(which == MAPPED ? 1 : which);
}

/* A list of NULLs takes the place of the mapped tensor's. */
static union datum make_tensors(int which)
{
    LIST_OF(clt_tensor *, which == LAST(TENSORS), which == MAPPED ? NULL : new_tensor(which));
}

#define SUBSCRIPTS (4 * COUNT_OF(wides) + TENSORS + 5)

static clt_subscript new_subscript(int which)
{
    int64_t number = wides[which / 4 % COUNT_OF(wides)];
    const clt_subscript of_numbers[] = {CLT_AT(number),
                                        {CLT_SUBSCRIPT_SLICE, number, CLT_NONE, -1, NULL},
                                        {CLT_SUBSCRIPT_SLICE, CLT_NONE, number, number, NULL},
                                        {CLT_SUBSCRIPT_WINDOW, 0, number, 0, clt_int(home, 0)}};
    const clt_subscript others[] = {
        CLT_ELLIPSIS, CLT_NEWAXIS, {CLT_SUBSCRIPT_WINDOW, 0, 1, 0, NULL}, {INT_MAX, 0, 0, 0, NULL}};
    if (which < 4 * COUNT_OF(wides))
        return of_numbers[which % 4];
    which -= 4 * COUNT_OF(wides);
    return which < TENSORS ? CLT_BY(listed_tensor(which)) : others[which - TENSORS];
}

static union datum make_subscripts(int which)
{
    LIST_OF(clt_subscript, which == LAST(SUBSCRIPTS), new_subscript(which));
}

#define ARGUMENTS (TENSORS + 7)

static clt_argument new_argument(int which)
{
    const clt_argument others[] = {clt_arg_int(INT64_MIN),  clt_arg_float(NAN),
                                   clt_arg_bytes(NULL, 8),  clt_arg_bytes(memory, SIZE_MAX),
                                   clt_arg_local(SIZE_MAX), {.kind = INT_MAX}};
    return which < TENSORS ? clt_arg_inout(listed_tensor(which)) : others[which - TENSORS];
}

static union datum make_arguments(int which)
{
    LIST_OF(clt_argument, which == LAST(ARGUMENTS), new_argument(which));
}

static union datum make_shapes(int which)
{
    LIST_OF(clt_dims, which == COUNT_OF(dims), dims[which]);
}

static union datum make_sizes(int which)
{
    LIST_OF(int64_t, which == COUNT_OF(wides), wides[(which + 1) % COUNT_OF(wides)]);
}

/* ---- Texts and memory */

#define SOURCE "kernel void k(global float *x) { " SHIM_COMPILED " }"

static char long_text[70000];
static const char *const texts[] = {"k",
                                    "ij",
                                    "float f(float x)",
                                    (SOURCE),
                                    "x.npy",
                                    "x.safetensors",
                                    "x.safetensors.index.json",
                                    "sparse.npz",
                                    "",
                                    "%s%n",
                                    "\xff\xfe",
                                    "...,->...",
                                    long_text,
                                    NULL};

static union datum make_text(int which)
{
    return pointer(texts[which]);
}

static union datum make_texts(int which)
{
    LIST_OF(const char *, which == COUNT_OF(texts), texts[which]);
}

/* A list that ends with NULL: none, an empty one, and then pairs of each text. */
static union datum make_metadata(int which)
{
    static const char *list[3];
    list[0] = list[1] = which ? texts[COUNT_OF(texts) - which] : NULL;
    return pointer(which ? list : NULL);
}

/* In the middle, since strides may be negative. */
static union datum make_memory(int which)
{
    return pointer(which == 2 ? NULL : memory + MEMORY_BYTES / 2 + which);
}

static union datum make_results(int which)
{
    static max_align_t room[LONGEST_LIST];
    return pointer(which ? NULL : room);
}

/* A callback that has a result says to go on. */
static bool do_nothing(void)
{
    return true;
}

static union datum make_callback(int which)
{
    return (union datum){.function = which ? NULL : (void (*)(void))do_nothing};
}

/* ---- Handles: one of this context, one of another, and NULL */

#define HANDLE(name, call, disposal)                   \
    static union datum make_##name(int which)          \
    {                                                  \
        clt_scope *s UNUSED = which ? abroad : home;   \
        return pointer(which == 2 ? NULL : (call));    \
    }                                                  \
    static void dispose_of_##name(void *handle UNUSED) \
    {                                                  \
        disposal;                                      \
    }

static clt_tensor *vector(clt_scope *s)
{
    return clt_from_host(s, CLT_F32, CLT_DIMS(2), (float[]){1, 2});
}

static clt_graph *new_graph(clt_scope *s)
{
    clt_tensor *x = vector(s);
    clt_begin_capture(s);
    return clt_end_capture(s, 1, (clt_tensor *[]){clt_negative(s, x)});
}

static const cl_event *new_events(clt_scope *s)
{
    static cl_event list[LONGEST_LIST];
    cl_event event = clt_cl_event(s, NULL);
    for (int i = 0; i < LONGEST_LIST; i++)
        list[i] = event;
    return list;
}

static void delete_versioned(struct DLManagedTensorVersioned *managed)
{
    managed->deleter(managed);
}

static void delete_unversioned(struct DLManagedTensor *managed)
{
    managed->deleter(managed);
}

/* A tape that is recording, or for the calls that read one, a tape that has ended. */
static clt_tape *new_tape(clt_scope *s, bool ends)
{
    clt_tensor *x = vector(s);
    clt_tape *tape = clt_begin_tape(s, 1, &x);
    if (ends)
        clt_end_tape(s, tape, 1, (clt_tensor *[]){clt_exp(s, x)});
    return tape;
}

HANDLE(tape, new_tape(s, false), clt_tape_release(handle))
HANDLE(ended_tape, new_tape(s, true), clt_tape_release(handle))
HANDLE(device, clt_device_of(s), )
HANDLE(stream, sink, )
HANDLE(queue, clt_cl_queue(s), )
HANDLE(buffer, clt_cl_export(s, vector(s), CLT_READ_WRITE, NULL), )
HANDLE(events, new_events(s), clReleaseEvent(*(cl_event *)handle))
HANDLE(file, clt_file_open(s, "named.safetensors"), clt_file_close(handle))
HANDLE(graph, new_graph(s), clt_graph_release(handle))
HANDLE(event, clt_read_async(s, vector(s), memory, 8), clt_event_wait(home, handle);
       clt_event_release(handle))
HANDLE(pinned, clt_allocate_pinned(s, 64), clt_free_pinned(handle))
HANDLE(function, clt_define_function(s, "float f(float x)", "x"), clt_function_release(handle))
HANDLE(kernel, clt_define_kernel(s, SOURCE, "k"), clt_kernel_release(handle))
HANDLE(versioned, clt_to_dlpack(s, vector(s), false), delete_versioned(handle))
HANDLE(unversioned, clt_to_dlpack_unversioned(s, vector(s), false), delete_unversioned(handle))

/* ---- Sparse matrices. No kernel runs, so what is worked out from a pattern is sound only if it has no
 * entries. */

#define MATRICES 5

static clt_csr *new_matrix(clt_scope *s, int64_t entries, clt_dims shape)
{
    clt_tensor *indptr = clt_from_host(s, CLT_I64, CLT_DIMS(3), (int64_t[]){0, 0, entries});
    return clt_csr_from_parts(s, clt_ones(s, CLT_F32, CLT_DIMS(entries)),
                              clt_zeros(s, CLT_I32, CLT_DIMS(entries)), indptr, shape);
}

static union datum make_matrix(int which)
{
    if (which == LAST(MATRICES))
        return pointer(NULL);
    return pointer(new_matrix(which == MATRICES - 2 ? abroad : home, which ? 2 : 0,
                              CLT_DIMS(2, which == 2 ? INT32_MAX : 2)));
}

static void dispose_of_matrix(void *a)
{
    clt_csr_release(a);
}

static union datum make_indptr(int which)
{
    return which ? make_tensor(which)
                 : pointer(clt_retain(clt_from_host(home, CLT_I64, CLT_DIMS(3), (int64_t[]){0, 1, 2})));
}

static clt_tensor *identity(clt_scope *s UNUSED, clt_tensor *x, void *user UNUSED)
{
    return x;
}

static union datum make_operator(int which)
{
    return (union datum){.function = which ? NULL : (void (*)(void))identity};
}

#define SOLVER_OPTIONS (2 * TENSORS + 3)

static union datum make_solver_options(int which)
{
    static clt_cg_options options;
    const clt_cg_options others[] = {{.rtol = NAN, .max_iterations = INT64_MIN},
                                     {.atol = INFINITY, .check_every = INT64_MAX, .precondition = identity}};
    if (which == LAST(SOLVER_OPTIONS))
        return pointer(NULL);
    clt_tensor *x = which < 2 * TENSORS ? listed_tensor(which / 2) : NULL;
    options = which >= 2 * TENSORS ? others[which % 2]
              : which % 2          ? (clt_cg_options){.x0 = x}
                                   : (clt_cg_options){.diagonal = x};
    return pointer(&options);
}

/* ---- Layers */

/* Ordinary tensors have too few axes for a layer, so these come before them. */
#define IMAGES 5

static union datum make_image(int which)
{
    const clt_dims shapes[IMAGES] = {CLT_DIMS(2, 2, 2), CLT_DIMS(2, 1, 2), CLT_DIMS(2, 2, 2, 2),
                                     CLT_DIMS(2, 2, BIT(56)), CLT_DIMS(2, 2, INT32_MAX)};
    if (which >= IMAGES)
        return make_tensor(which - IMAGES);
    return pointer(clt_retain(clt_ones(home, CLT_F32, shapes[which])));
}

/* A batch norm has four vectors, which chance would not all give the right shape. */
static union datum make_statistic(int which)
{
    return make_tensor(which < 2 ? !which : which);
}

/* Each list in turn takes each value. */
#define WINDOW_OPTIONS(lists) ((lists)*COUNT_OF(dims) + 1)

static union datum make_conv_options(int which)
{
    static clt_conv_options options;
    clt_dims *lists[] = {&options.stride, &options.dilation, &options.padding, &options.padding_after,
                         &options.output_padding};
    if (which == LAST(WINDOW_OPTIONS(5)))
        return pointer(NULL);
    options = (clt_conv_options){.stride = CLT_DIMS(2),
                                 .groups = which % 7 ? which % 3 : wides[which / 7 % COUNT_OF(wides)],
                                 .channels_last = which % 2};
    *lists[which % 5] = dims[which / 5];
    return pointer(&options);
}

static union datum make_pool_options(int which)
{
    static clt_pool_options options;
    clt_dims *lists[] = {&options.stride, &options.dilation, &options.padding, &options.padding_after};
    if (which == LAST(WINDOW_OPTIONS(4)))
        return pointer(NULL);
    options =
        (clt_pool_options){.ceil_mode = which % 3, .exclude_padding = which % 5, .channels_last = which % 2};
    *lists[which % 4] = dims[which / 4];
    return pointer(&options);
}

/* Each mode takes each scale factor. */
#define RESIZE_OPTIONS (5 * COUNT_OF(reals) + 1)

static union datum make_resize_options(int which)
{
    static clt_resize_options options;
    if (which == LAST(RESIZE_OPTIONS))
        return pointer(NULL);
    double factor = reals[which / 5];
    options = (clt_resize_options){.mode = which % 5,
                                   .align_corners = which % 10 == 7,
                                   .antialias = which % 5 == 3,
                                   .scale_factor = {factor, factor, factor}};
    return pointer(&options);
}

static union datum make_one_angle(int which)
{
    return which ? make_tensor(which) : pointer(clt_retain(clt_ones(home, CLT_F32, CLT_DIMS(1))));
}

#define ATTENTION_OPTIONS (2 * TENSORS + 3)

static union datum make_attention_options(int which)
{
    static clt_attention_options options;
    const clt_attention_options others[] = {{.scale = NAN, .window = INT64_MIN},
                                            {.scale = -1e300, .window = INT64_MAX}};
    if (which == LAST(ATTENTION_OPTIONS))
        return pointer(NULL);
    clt_tensor *x = which < 2 * TENSORS ? listed_tensor(which / 2) : NULL;
    options = which >= 2 * TENSORS ? others[which % 2]
              : which % 2          ? (clt_attention_options){.key_length = x, .causal = true}
                                   : (clt_attention_options){.mask = x};
    return pointer(&options);
}

/* ---- Training */

static clt_optimizer *new_optimizer(clt_scope *s)
{
    return clt_adamw(s, 1, (clt_tensor *[]){vector(s)}, NULL);
}

HANDLE(optimizer, new_optimizer(s), clt_optimizer_release(handle))

#define LOSS_OPTIONS (2 * TENSORS + COUNT_OF(reals) + 1)

static union datum make_loss_options(int which)
{
    static clt_cross_entropy_options options;
    if (which == LAST(LOSS_OPTIONS))
        return pointer(NULL);
    int turn = which - COUNT_OF(reals);
    options = turn < 0 ? (clt_cross_entropy_options){.label_smoothing = reals[which], .reduction = which % 4}
              : turn % 2 ? (clt_cross_entropy_options){.weight = listed_tensor(turn / 2)}
                         : (clt_cross_entropy_options){.ignore_index = listed_tensor(turn / 2),
                                                       .channels_last = true};
    return pointer(&options);
}

/* Each number in turn takes each value. */
#define OPTIMIZER_OPTIONS (4 * COUNT_OF(reals) + 1)

static union datum make_sgd_options(int which)
{
    static clt_sgd_options options;
    double *numbers[] = {&options.momentum, &options.dampening, &options.weight_decay,
                         &options.max_grad_norm};
    if (which == LAST(OPTIMIZER_OPTIONS))
        return pointer(NULL);
    options = (clt_sgd_options){.nesterov = which % 8 == 4};
    *numbers[which % 4] = reals[which / 4];
    return pointer(&options);
}

static union datum make_adamw_options(int which)
{
    static clt_adamw_options options;
    double *numbers[] = {&options.betas[1], &options.eps, &options.weight_decay, &options.max_grad_norm};
    if (which == LAST(OPTIMIZER_OPTIONS))
        return pointer(NULL);
    options = (clt_adamw_options){0};
    *numbers[which % 4] = reals[which / 4];
    return pointer(&options);
}

/* Chance would seldom give logits their labels, or an optimizer its gradient and its rate. */
static union datum make_labels(int which)
{
    return make_tensor(which == 0 || which == 2 ? 2 - which : which);
}

static union datum make_rate(int which)
{
    return make_tensor(which == 0 || which == 5 ? 5 - which : which);
}

/* Fresh, capturing, with an error, never opened, and NULL. */
static union datum make_scope(int which)
{
    clt_scope *s = which == 4 ? NULL : which == 3 ? clt_open((const char *[]){"?", NULL}) : clt_branch(home);
    if (which == 1)
        clt_begin_capture(s);
    if (which == 2)
        clt_fail(s, CLT_IO_ERROR, "an earlier error");
    return pointer(s);
}

static void dispose_of_scope(void *s)
{
    clt_close(s);
}

#define NUMBERS(name, plain) plain, COUNT_OF(name##s), make_##name, NULL, NULL
#define HANDLES(name, taker) 1, 3, make_##name, dispose_of_##name, taker
#define POINTERS(name, plain, count) plain, count, make_##name, NULL, NULL

static const struct supply supplies[] = {
    {"bool", NULL, NUMBERS(truth, 2)},
    {"int", NULL, NUMBERS(integer, 3)},
    {"unsigned", NULL, NUMBERS(integer, 3)},
    {"int64_t", NULL, NUMBERS(wide, 3)},
    {"uint64_t", NULL, NUMBERS(wide, 3)},
    {"size_t", NULL, NUMBERS(size, 2)},
    {"double", NULL, NUMBERS(real, 3)},
    {"clt_dtype", NULL, NUMBERS(dtype, 3)},
    {"clt_dims", NULL, NUMBERS(dim, 6)},
    {"clt_scope *", NULL, 2, 5, make_scope, dispose_of_scope, "clt_close"},
    {"clt_tensor *", "cos", 1, TENSORS, make_one_angle, dispose_of_tensor, NULL},
    {"clt_tensor *", "sin", 1, TENSORS, make_one_angle, dispose_of_tensor, NULL},
    {"clt_tensor *", "labels", 1, TENSORS, make_labels, dispose_of_tensor, NULL},
    {"clt_tensor *", "lr", 1, TENSORS, make_rate, dispose_of_tensor, NULL},
    {"clt_tensor *", "indptr", 1, TENSORS, make_indptr, dispose_of_tensor, NULL},
    {"clt_tensor *", NULL, PLAIN_TENSORS, TENSORS, make_tensor, dispose_of_tensor, "clt_release"},
    {"clt_tensor *const *", NULL, POINTERS(tensors, PLAIN_TENSORS - 1, TENSORS)},
    {"const clt_subscript *", NULL, POINTERS(subscripts, 2, SUBSCRIPTS)},
    {"const clt_argument *", NULL, POINTERS(arguments, 2, ARGUMENTS)},
    {"const clt_dims *", NULL, POINTERS(shapes, 4, COUNT_OF(dims) + 1)},
    {"const int64_t *", NULL, POINTERS(sizes, 2, COUNT_OF(wides) + 1)},
    {"const char *", NULL, NUMBERS(text, 8)},
    {"const char *const *", "metadata", POINTERS(metadata, 1, COUNT_OF(texts) + 1)},
    {"const char *const *", "settings", POINTERS(metadata, 1, COUNT_OF(texts) + 1)},
    {"const char *const *", NULL, POINTERS(texts, 1, COUNT_OF(texts) + 1)},
    {"void *", "memory", HANDLES(pinned, "clt_free_pinned")},
    {"void *", NULL, POINTERS(memory, 1, 3)},
    {"char *", NULL, POINTERS(memory, 1, 3)},
    {"clt_tensor **", NULL, POINTERS(results, 1, 2)},
    {"clt_dims *", NULL, POINTERS(results, 1, 2)},
    {"int *", NULL, POINTERS(results, 1, 2)},
    {"int64_t *", NULL, POINTERS(results, 1, 2)},
    {"clt_device *", NULL, HANDLES(device, NULL)},
    {"FILE *", NULL, HANDLES(stream, NULL)},
    {"cl_command_queue", NULL, HANDLES(queue, NULL)},
    {"cl_mem", NULL, HANDLES(buffer, NULL)},
    {"const cl_event *", NULL, HANDLES(events, NULL)},
    {"clt_file *", NULL, HANDLES(file, "clt_file_close")},
    {"clt_graph *", NULL, HANDLES(graph, "clt_graph_release")},
    {"clt_tape *", NULL, HANDLES(tape, "clt_tape_release")},
    {"clt_csr *", NULL, 2, MATRICES, make_matrix, dispose_of_matrix, "clt_csr_release"},
    {"clt_operator_callback *", NULL, POINTERS(operator, 1, 2)},
    {"const clt_cg_options *", NULL, POINTERS(solver_options, 4, SOLVER_OPTIONS)},
    {"const clt_attention_options *", NULL, POINTERS(attention_options, 4, ATTENTION_OPTIONS)},
    {"clt_cg_report *", NULL, POINTERS(results, 1, 2)},
    {"const clt_conv_options *", NULL, POINTERS(conv_options, 15, WINDOW_OPTIONS(5))},
    {"const clt_pool_options *", NULL, POINTERS(pool_options, 12, WINDOW_OPTIONS(4))},
    {"const clt_resize_options *", NULL, POINTERS(resize_options, 20, RESIZE_OPTIONS)},
    {"const clt_cross_entropy_options *", NULL, POINTERS(loss_options, 2, LOSS_OPTIONS)},
    {"const clt_sgd_options *", NULL, POINTERS(sgd_options, 8, OPTIMIZER_OPTIONS)},
    {"const clt_adamw_options *", NULL, POINTERS(adamw_options, 4, OPTIMIZER_OPTIONS)},
    {"clt_optimizer *", NULL, HANDLES(optimizer, "clt_optimizer_release")},
    {"clt_event *", NULL, HANDLES(event, "clt_event_release")},
    {"clt_function *", NULL, HANDLES(function, "clt_function_release")},
    {"clt_kernel *", NULL, HANDLES(kernel, "clt_kernel_release")},
    {"struct DLManagedTensorVersioned *", NULL, HANDLES(versioned, "clt_from_dlpack")},
    {"struct DLManagedTensor *", NULL, HANDLES(unversioned, "clt_from_dlpack_unversioned")},
};

static const struct supply *find_supply(const char *type, const char *name)
{
    for (const struct supply *supply = supplies; supply < supplies + COUNT_OF(supplies); supply++)
        if (strcmp(supply->type, type) == 0 && (!supply->name || strcmp(supply->name, name) == 0))
            return supply;
    return NULL;
}

static bool is_length_of_list(const struct call *call, const char *name)
{
    for (int i = 1; strstr(name, "count") && i < call->count; i++)
        if (strcmp(call->parameters[i - 1].name, name) == 0 && strchr(call->parameters[i].type, '*'))
            return true;
    return false;
}

static bool is_an_image(const struct call *call, const char *name)
{
    return (strcmp(name, "x") == 0 || strcmp(name, "w") == 0) &&
           (strstr(call->name, "_pool") || strcmp(call->name, "clt_resize") == 0 ||
            strcmp(call->name, "clt_conv") == 0 || strcmp(call->name, "clt_conv_transpose") == 0);
}

const struct supply *supply_for(const struct call *call, struct parameter parameter)
{
    static const struct supply of_lengths = {"int", NULL, NUMBERS(length, 2)},
                               of_choices = {"an enum", NULL, NUMBERS(choice, 4)},
                               of_callbacks = {"a callback", NULL, POINTERS(callback, 1, 2)};
    static const struct supply of_images = {"clt_tensor *",    NULL, 3, IMAGES + TENSORS, make_image,
                                            dispose_of_tensor, NULL};
    const char *type = parameter.type;
    static const struct supply of_statistics = {"clt_tensor *",    NULL, 1, TENSORS, make_statistic,
                                                dispose_of_tensor, NULL};
    if (strstr(call->name, "batch_norm") && strcmp(type, "clt_tensor *") == 0 &&
        strcmp(parameter.name, "x") != 0)
        return &of_statistics;
    if (is_an_image(call, parameter.name))
        return &of_images;
    if (is_length_of_list(call, parameter.name))
        return &of_lengths;
    static const struct supply of_ended_tapes = {"clt_tape *", NULL, HANDLES(ended_tape, NULL)},
                               of_taken_tapes = {"clt_tape *", NULL, POINTERS(tape, 1, 3)};
    if (strcmp(type, "clt_tape *") == 0 && strcmp(call->name, "clt_pull_back") == 0)
        return &of_ended_tapes;
    if (strcmp(type, "clt_tape *") == 0 && strcmp(call->name, "clt_gradients") == 0)
        return &of_taken_tapes;
    if (strstr(type, "_callback *") && !find_supply(type, parameter.name))
        return &of_callbacks;
    const struct supply *supply = find_supply(type, parameter.name);
    if (!supply && strncmp(type, "const ", 6) == 0)
        supply = find_supply(type + 6, parameter.name);
    return !supply && strncmp(type, "clt_", 4) == 0 && !strchr(type, '*') ? &of_choices : supply;
}

void dispose_of_result(const struct call *call, union datum result)
{
    const char *name = call->name;
    const struct supply *supply =
        find_supply(call->result, strcmp(name, "clt_allocate_pinned") ? "" : "memory");
    if (strcmp(name, "clt_retain") == 0 || strcmp(name, "clt_detach") == 0)
        clt_release(result.pointer);
    else if (strcmp(call->result, "cl_event") == 0 && result.pointer)
        clReleaseEvent(result.pointer);
    else if (supply && supply->taker && supply->make != make_tensor && result.pointer)
        supply->dispose(result.pointer);
}

void open_supplies(bool with_cache)
{
    const char *settings[] = {with_cache ? "cache_dir=cache" : "cache_dir=", "memory_limit=16M", NULL};
    home = clt_open(settings);
    abroad = clt_open(settings);
    memory = mmap(NULL, MEMORY_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sink = fopen("/dev/null", "w");
    memset(long_text, 'a', sizeof long_text - 1);
    clt_save(home, "x.npy", vector(home));
    craft_sparse_npz("sparse.npz");
    clt_save_many(home, "named.safetensors", CLT_FILE_AUTO, 1, texts, (clt_tensor *[]){vector(home)}, NULL);
}

void clear_supplies(void)
{
    clt_scope *scopes[] = {home, abroad};
    for (int i = 0; i < COUNT_OF(scopes); i++) {
        clt_clear_error(scopes[i]);
        clt_wait(scopes[i]);
        clt_clear(scopes[i]);
    }
}

void close_supplies(void)
{
    clt_close(home);
    clt_close(abroad);
    munmap(memory, MEMORY_BYTES);
    fclose(sink);
}
