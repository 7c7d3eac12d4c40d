/* Making all ranks of a call succeed or fail together. */
#include "agree.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MESSAGE_BYTES 4096

bool clt__mpi_fail(const struct collective *call, clt_status status, const char *format, ...)
{
    char message[MESSAGE_BYTES];
    size_t used = (size_t)snprintf(message, sizeof message, "%s: ", call->name);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message + used, sizeof message - used, format, arguments);
    va_end(arguments);
    clt_fail(call->s, status, message);
    return false;
}

bool clt__mpi_done(const struct collective *call, int code)
{
    if (code == MPI_SUCCESS)
        return true;
    char cause[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, cause, &length);
    return clt__mpi_fail(call, CLT_IO_ERROR, "MPI failed: %s", cause);
}

bool clt__mpi_begin(struct collective *call, const char *name, clt_scope *s, MPI_Comm communicator)
{
    *call = (struct collective){name, s, communicator, 0, 0};
    int initialised = 0, finalised = 0, between_groups = 0;
    MPI_Initialized(&initialised);
    MPI_Finalized(&finalised);
    if (!initialised || finalised)
        return clt__mpi_fail(call, CLT_VALUE_ERROR, "the call comes %s",
                             finalised ? "after MPI_Finalize" : "before MPI_Init");
    if (communicator == MPI_COMM_NULL)
        return clt__mpi_fail(call, CLT_VALUE_ERROR, "the communicator is MPI_COMM_NULL");
    if (!clt__mpi_done(call, MPI_Comm_test_inter(communicator, &between_groups)))
        return false;
    if (between_groups)
        return clt__mpi_fail(call, CLT_UNSUPPORTED_ERROR, "the communicator is an intercommunicator");
    return clt__mpi_done(call, MPI_Comm_rank(communicator, &call->rank)) &&
           clt__mpi_done(call, MPI_Comm_size(communicator, &call->size));
}

bool clt__mpi_agree(const struct collective *call)
{
    int first = clt_error(call->s) == CLT_OK ? call->size : call->rank;
    if (!clt__mpi_done(call, MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, call->communicator)))
        return false;
    if (first == call->size)
        return true;
    struct {
        clt_status status;
        char message[MESSAGE_BYTES];
    } failure = {clt_error(call->s), ""};
    (void)snprintf(failure.message, sizeof failure.message, "%s", clt_error_message(call->s));
    return clt__mpi_done(call, MPI_Bcast(&failure, sizeof failure, MPI_BYTE, first, call->communicator)) &&
           clt__mpi_fail(call, failure.status, "rank %d failed: %s", first, failure.message);
}

struct shape_text {
    char text[22 * CLT_MAX_RANK + 4];
};

static struct shape_text shape_text(const clt_dims *shape)
{
    struct shape_text out = {"("};
    size_t used = 1;
    for (int axis = 0; axis < shape->count; axis++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%" PRId64, axis ? ", " : "",
                                 shape->at[axis]);
    (void)snprintf(out.text + used, sizeof out.text - used, "%s)", shape->count == 1 ? "," : "");
    return out;
}

static bool shapes_fit(const struct intent *a, const struct intent *b)
{
    bool fit = a->shape.count == b->shape.count;
    for (int axis = a->any_length; fit && axis < a->shape.count; axis++)
        fit = a->shape.at[axis] == b->shape.at[axis];
    return fit;
}

static void compare(const struct collective *call, const struct intent *own, const struct intent *first)
{
    int rank = call->rank;
    if (strcmp(own->operation, first->operation) != 0)
        clt__mpi_fail(call, CLT_VALUE_ERROR, "rank %d asks for %s, and rank 0 for %s", rank, own->operation,
                      first->operation);
    else if (own->root != first->root)
        clt__mpi_fail(call, CLT_VALUE_ERROR, "rank %d names the root %d, and rank 0 names %d", rank,
                      own->root, first->root);
    else if (own->dtype != first->dtype)
        clt__mpi_fail(call, CLT_TYPE_ERROR, "rank %d has type %s, and rank 0 has %s", rank,
                      clt_dtype_name(own->dtype), clt_dtype_name(first->dtype));
    else if (own->digest != first->digest)
        clt__mpi_fail(call, CLT_SHAPE_ERROR,
                      "the lists of rank %d and rank 0 differ in a length, a type or a shape", rank);
    else if (!shapes_fit(own, first))
        clt__mpi_fail(call, CLT_SHAPE_ERROR, "rank %d has shape %s, and rank 0 has %s", rank,
                      shape_text(&own->shape).text, shape_text(&first->shape).text);
}

bool clt__mpi_agree_on(const struct collective *call, const struct intent *intent)
{
    struct {
        char name[32];
        bool failed;
        struct intent intent;
    } first;
    memset(&first, 0, sizeof first);
    (void)snprintf(first.name, sizeof first.name, "%s", call->name);
    first.failed = clt_error(call->s) != CLT_OK;
    first.intent = *intent;
    if (!clt__mpi_done(call, MPI_Bcast(&first, sizeof first, MPI_BYTE, 0, call->communicator)))
        return false;
    if (strcmp(first.name, call->name) != 0 && !first.failed)
        clt__mpi_fail(call, CLT_VALUE_ERROR, "rank %d makes this call while rank 0 calls %s", call->rank,
                      first.name);
    else if (!first.failed)
        compare(call, intent, &first.intent);
    return clt__mpi_agree(call);
}

clt_status clt_mpi_check(clt_scope *s, MPI_Comm communicator)
{
    struct collective call;
    if (clt__mpi_begin(&call, __func__, s, communicator))
        clt__mpi_agree_on(&call, &(struct intent){0});
    return clt_error(s);
}
