/* DLPack from C. The Python tests exchange the same structures with NumPy. */
#include "io/dlpack.h"

#include "harness.h"

static void count_deletion(struct DLManagedTensorVersioned *self)
{
    ++*(int *)self->manager;
}

static struct DLManagedTensorVersioned vector_of_two(int32_t *data, int *deletions)
{
    static int64_t shape[] = {2};
    return (struct DLManagedTensorVersioned){
        .major = 1,
        .manager = deletions,
        .deleter = count_deletion,
        .tensor = {data, DLPACK_CPU, 0, 1, DLPACK_INT, 32, 1, shape, NULL, 0}};
}

TEST_SCOPE(an_export_describes_the_view_and_holds_it)
{
    clt_tensor *x = clt_matrix_transpose(s, counting(s, CLT_I16, CLT_DIMS(2, 3), 0));
    struct DLManagedTensorVersioned *managed = clt_to_dlpack(s, x, false);
    ASSERT_OK(s);
    clt_clear(s);
    struct dlpack_tensor *tensor = &managed->tensor;
    ck_assert(managed->major == 1 && managed->flags == 0 && tensor->device_type == DLPACK_CPU);
    ck_assert(tensor->type_code == DLPACK_INT && tensor->bits == 16 && tensor->lanes == 1);
    ck_assert(tensor->rank == 2 && tensor->shape[0] == 3 && tensor->shape[1] == 2);
    ck_assert_int_eq(((int16_t *)tensor->data)[2 * tensor->strides[0] + tensor->strides[1]], 5);
    managed->deleter(managed);
}

TEST_SCOPE(an_import_starts_at_the_byte_offset_and_is_deleted_once)
{
    int32_t data[] = {7, 8, 9};
    int deletions = 0;
    struct DLManagedTensorVersioned managed = vector_of_two(data, &deletions);
    managed.tensor.byte_offset = sizeof *data;
    ASSERT_TENSOR(s, clt_from_dlpack(s, &managed), CLT_I32, CLT_DIMS(2), 8, 9);
    ck_assert_int_eq(deletions, 0);
    clt_clear(s);
    ck_assert_int_eq(deletions, 1);
}

TEST_SCOPE(a_refused_import_stays_with_the_caller)
{
    int32_t data[2] = {0};
    int deletions = 0;
    struct DLManagedTensorVersioned bad[6];
    for (int at = 0; at < COUNT_OF(bad); at++)
        bad[at] = vector_of_two(data, &deletions);
    bad[0].major = 2;
    bad[1].tensor.device_type = 2;
    bad[2].tensor.lanes = 4;
    bad[3].tensor.bits = 24;
    bad[4].tensor.rank = 33;
    bad[5].tensor.shape = NULL;
    const char *causes[] = {"version 2.0", "device type 2", "4 lanes", "24 bits", "rank 33", "NULL"};
    for (int at = 0; at < COUNT_OF(bad); at++) {
        ck_assert_ptr_null(clt_from_dlpack(s, &bad[at]));
        ASSERT_ERROR(s,
                     at < 4    ? CLT_UNSUPPORTED_ERROR
                     : at == 4 ? CLT_SHAPE_ERROR
                               : CLT_VALUE_ERROR,
                     causes[at]);
    }
    ck_assert_ptr_null(clt_from_dlpack_unversioned(s, NULL));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "NULL");
    clt_clear(s);
    ck_assert_int_eq(deletions, 0);
}

TEST_SCOPE(only_the_versioned_structure_exports_read_only_memory)
{
    int32_t data[] = {1, 2};
    clt_tensor *x = clt_wrap_host(s, CLT_I32, CLT_DIMS(2), CLT_NO_DIMS, data, CLT_READ, NULL, NULL);
    struct DLManagedTensorVersioned *managed = clt_to_dlpack(s, x, false);
    ASSERT_OK(s);
    ck_assert(managed->flags == DLPACK_READ_ONLY && managed->tensor.data == data);
    managed->deleter(managed);

    ck_assert_ptr_null(clt_to_dlpack_unversioned(s, x, false));
    ASSERT_ERROR(s, CLT_UNSUPPORTED_ERROR, "read-only");
    ASSERT_VALUES(s, clt_from_dlpack_unversioned(s, clt_to_dlpack_unversioned(s, x, true)), 1, 2);
    clt_clear(s);
}
