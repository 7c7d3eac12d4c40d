/* Giving each rank of a machine a device of its own. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agree.h"

static int rank_on_machine(const struct collective *call)
{
    MPI_Comm machine;
    int rank = 0;
    if (clt__mpi_done(call, MPI_Comm_split_type(call->communicator, MPI_COMM_TYPE_SHARED, call->rank,
                                                MPI_INFO_NULL, &machine))) {
        MPI_Comm_rank(machine, &rank);
        MPI_Comm_free(&machine);
    }
    return rank;
}

static bool is_same_model(const clt_device *a, const clt_device *b)
{
    return strcmp(clt_device_text(a, CLT_DEVICE_NAME), clt_device_text(b, CLT_DEVICE_NAME)) == 0 &&
           strcmp(clt_device_text(a, CLT_DEVICE_PLATFORM), clt_device_text(b, CLT_DEVICE_PLATFORM)) == 0;
}

/* Goes round the devices like `model`, which is one of them. */
static int index_in_turn(const clt_device *model, int turn)
{
    for (int index = 0;; index = (index + 1) % clt_device_count())
        if (is_same_model(clt_device_at(index), model) && turn-- == 0)
            return index;
}

/* NULL if there is no memory for the list. Of two settings of one name, the later counts. */
static clt_scope *open_device(const char *const *settings, int index)
{
    size_t count = 0;
    while (settings && settings[count])
        count++;
    const char **list = calloc(count + 2, sizeof *list);
    if (!list)
        return NULL;
    for (size_t i = 0; i < count; i++)
        list[i] = settings[i];
    char device[32];
    (void)snprintf(device, sizeof device, "device=%d", index);
    list[count] = device;
    clt_scope *s = clt_open(list);
    free(list);
    return s;
}

clt_scope *clt_mpi_open(const char *const *settings, MPI_Comm communicator)
{
    /* There is no scope yet to take a failure. The second beginning meets the same one. */
    struct collective call;
    int turn = clt__mpi_begin(&call, __func__, NULL, communicator) ? rank_on_machine(&call) : 0;
    const clt_device *model = clt_find_device(settings);
    clt_scope *s = model ? open_device(settings, index_in_turn(model, turn)) : NULL;
    if (!s) {
        /* With no model, this fails and says why. */
        s = clt_open(settings);
        clt_fail(s, CLT_MEMORY_ERROR, "clt_mpi_open: the host is out of memory");
    }
    if (clt__mpi_begin(&call, __func__, s, communicator))
        clt__mpi_agree_on(&call, &(struct intent){0});
    return s;
}
