/* DLPack in both directions, over clt_map and clt_wrap_host. */
#include "io/dlpack.h"

#include <stdlib.h>

#include "scope/record.h"
#include "scope/rule.h"

static uint8_t type_code(clt_dtype dtype)
{
    if (dtype == CLT_BOOL)
        return DLPACK_BOOL;
    if (dtype == CLT_BF16)
        return DLPACK_BFLOAT;
    if (clt_isdtype(dtype, CLT_KIND_INTEGRAL))
        return clt_isdtype(dtype, CLT_KIND_SIGNED_INTEGER) ? DLPACK_INT : DLPACK_UINT;
    return clt_isdtype(dtype, CLT_KIND_REAL_FLOATING) ? DLPACK_FLOAT : DLPACK_COMPLEX;
}

/* A mapped tensor, described in both structures. The receiver gets one of them. */
struct loan {
    struct DLManagedTensorVersioned versioned;
    struct DLManagedTensor unversioned;
    clt_dims shape, strides;
    clt_scope *scope; /* the loan's own, since it may end on any thread; it holds `x` */
    clt_tensor *x;
};

static void end_loan(struct loan *loan)
{
    clt_unmap(loan->scope, loan->x);
    clt_close(loan->scope);
    free(loan);
}

static void delete_versioned(struct DLManagedTensorVersioned *self)
{
    end_loan(self->manager);
}

static void delete_unversioned(struct DLManagedTensor *self)
{
    end_loan(self->manager);
}

static bool repeats_elements(const clt_tensor *x)
{
    struct view view;
    clt__view_of(x, &view);
    return clt__may_repeat(&view);
}

/* Maps for writing if the tensor allows it. */
static void *map(clt_scope *s, clt_tensor *x, uint64_t *flags)
{
    if (!x)
        return NULL;
    if (!repeats_elements(x)) {
        void *data = clt_map(s, x, CLT_READ_WRITE);
        if (clt_error(s) != CLT_VALUE_ERROR)
            return data;
        clt_clear_error(s);
    }
    *flags |= DLPACK_READ_ONLY;
    return clt_map(s, x, CLT_READ);
}

static struct loan *lend(clt_scope *s, clt_tensor *x, bool copy, bool can_say_read_only)
{
    if (!clt__check_may_read(s) || !clt__refuse_watched(s, x))
        return NULL;
    struct loan *loan = calloc(1, sizeof *loan);
    if (!loan)
        return clt__fail_to_allocate(s);
    uint64_t flags = copy ? DLPACK_IS_COPIED : 0;
    loan->scope = clt_branch(s);
    loan->x = copy ? clt_copy(loan->scope, x) : clt_keep(loan->scope, x);
    void *data = map(loan->scope, loan->x, &flags);
    if (clt_error(loan->scope) != CLT_OK) {
        clt__fail(s, clt_error(loan->scope), "%s", clt_error_message(loan->scope));
        clt_close(loan->scope);
        free(loan);
        return NULL;
    }
    if ((flags & DLPACK_READ_ONLY) && !can_say_read_only) {
        end_loan(loan);
        return clt__fail(s, CLT_UNSUPPORTED_ERROR, "the tensor is read-only, which needs DLPack 1.0");
    }

    loan->shape = clt_shape_of(loan->x);
    loan->strides = clt_strides_of(loan->x);
    struct dlpack_tensor tensor = {.data = data,
                                   .device_type = DLPACK_CPU,
                                   .rank = x->rank,
                                   .type_code = type_code(x->dtype),
                                   .bits = (uint8_t)(8 * clt_dtype_size(x->dtype)),
                                   .lanes = 1,
                                   .shape = loan->shape.at,
                                   .strides = loan->strides.at};
    loan->versioned = (struct DLManagedTensorVersioned){1, 0, loan, delete_versioned, flags, tensor};
    loan->unversioned = (struct DLManagedTensor){tensor, loan, delete_unversioned};
    return loan;
}

struct DLManagedTensorVersioned *clt_to_dlpack(clt_scope *s, clt_tensor *x, bool copy)
{
    struct loan *loan = NULL;
    COMMAND(s, loan = lend(s, x, copy, true), x);
    return loan ? &loan->versioned : NULL;
}

struct DLManagedTensor *clt_to_dlpack_unversioned(clt_scope *s, clt_tensor *x, bool copy)
{
    struct loan *loan = NULL;
    COMMAND(s, loan = lend(s, x, copy, false), x);
    return loan ? &loan->unversioned : NULL;
}

static clt_dtype dtype_of(const struct dlpack_tensor *tensor)
{
    for (clt_dtype dtype = CLT_BOOL; dtype <= CLT_C128 && tensor->lanes == 1; dtype++)
        if (type_code(dtype) == tensor->type_code && 8 * clt_dtype_size(dtype) == tensor->bits)
            return dtype;
    return CLT_AUTO;
}

static clt_tensor *borrow(clt_scope *s, const struct dlpack_tensor *tensor, clt_access access,
                          clt_release_callback *release, void *managed)
{
    int32_t device = tensor->device_type;
    if (device != DLPACK_CPU && device != DLPACK_CUDA_HOST && device != DLPACK_ROCM_HOST)
        return clt__fail(s, CLT_UNSUPPORTED_ERROR, "DLPack device type %d is not host memory", device);
    clt_dtype dtype = dtype_of(tensor);
    if (dtype == CLT_AUTO)
        return clt__fail(s, CLT_UNSUPPORTED_ERROR, "no type matches DLPack code %d with %d bits and %d lanes",
                         tensor->type_code, tensor->bits, tensor->lanes);
    if (tensor->rank < 0 || tensor->rank > CLT_MAX_RANK)
        return clt__fail(s, CLT_SHAPE_ERROR, "rank %d is not between 0 and %d", tensor->rank, CLT_MAX_RANK);
    if (tensor->rank > 0 && !tensor->shape)
        return clt__fail(s, CLT_VALUE_ERROR, "the DLPack tensor's shape is NULL");

    clt_dims shape = {.count = tensor->rank}, strides = {.count = tensor->strides ? tensor->rank : 0};
    for (int axis = 0; axis < shape.count; axis++)
        shape.at[axis] = tensor->shape[axis];
    for (int axis = 0; axis < strides.count; axis++)
        strides.at[axis] = tensor->strides[axis];
    char *data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
    return clt_wrap_host(s, dtype, shape, strides, data, access, release, managed);
}

static void return_versioned(void *user)
{
    struct DLManagedTensorVersioned *managed = user;
    if (managed->deleter)
        managed->deleter(managed);
}

static void return_unversioned(void *user)
{
    struct DLManagedTensor *managed = user;
    if (managed->deleter)
        managed->deleter(managed);
}

static clt_tensor *borrow_versioned(clt_scope *s, struct DLManagedTensorVersioned *managed)
{
    if (managed->major != 1)
        return clt__fail(s, CLT_UNSUPPORTED_ERROR, "DLPack version %u.%u is not 1.x", managed->major,
                         managed->minor);
    clt_access access = managed->flags & DLPACK_READ_ONLY ? CLT_READ : CLT_READ_WRITE;
    return borrow(s, &managed->tensor, access, return_versioned, managed);
}

static clt_tensor *refuse_null(clt_scope *s)
{
    return clt__fail(s, CLT_VALUE_ERROR, "the DLPack tensor is NULL");
}

clt_tensor *clt_from_dlpack(clt_scope *s, struct DLManagedTensorVersioned *managed)
{
    return CREATION(s, managed ? borrow_versioned(s, managed) : refuse_null(s));
}

clt_tensor *clt_from_dlpack_unversioned(clt_scope *s, struct DLManagedTensor *managed)
{
    return CREATION(s, managed ? borrow(s, &managed->tensor, CLT_READ_WRITE, return_unversioned, managed)
                               : refuse_null(s));
}
