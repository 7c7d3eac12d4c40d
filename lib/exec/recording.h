/* The commands of a capture, with slots in place of their buffers.
 *
 * A replay is a function from the values that some storages have to their next values. It binds each input's
 * slot to whatever buffer that storage has then, so the storages stay ordinary ones. */
#ifndef CLT_EXEC_RECORDING_H
#define CLT_EXEC_RECORDING_H

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#include "device/command.h"
#include "exec/conditions.h"

enum slot_kind {
    SLOT_INPUT,    /* a storage's buffer as the replay finds it */
    SLOT_CONSTANT, /* filled by the host, once */
    SLOT_REPORTS,  /* of index checks */
    SLOT_RESULT,   /* becomes a storage's buffer */
    SLOT_SCRATCH
};

struct slot {
    UT_hash_handle hh;
    uint64_t serial, version; /* of the captured buffer, after the last recorded command */
    enum slot_kind kind;
    size_t bytes;
    struct buffer *buffer; /* with a reference, for a constant or the scratch slot that others share */

    /* exec/seal.c */
    bool live, written;
    bool always_written;    /* by a write that is not conditional */
    size_t steps_left;      /* from its last use on */
    struct argument *place; /* among the recording's arguments */
};

struct link {
    struct slot *slot; /* NULL for an argument that is no buffer */
    cl_mem bound;      /* what the step's kernel has for it now */
};

/* A command whose kernel, data and arguments are its own. */
struct step {
    struct command command;
    struct link *links;
    struct step *prev, *next;
    struct argument arguments[];
};

/* A storage that the recording reads or writes. */
struct port {
    UT_hash_handle hh;
    struct storage *storage;
    struct slot *before, *after; /* one slot if it is read only or written in place */
    struct value *spare;         /* what the next replay fills, if they differ */

    /* A bad index in a replay fails it. That is so for all that a graph writes, unless the graph has
     * conditional writes: it is meant to go on afterwards, so it spares what depends on no check, such as a
     * counter. */
    bool shares_report;
};

struct recording {
    uint64_t number; /* marks the storages that are made during the capture */
    bool paused, has_conditions;
    struct slot *slots; /* by serial */
    struct port *ports; /* by storage */
    struct step *steps;

    /* exec/seal.c */
    struct argument *reports; /* their place, if a step checks indices */
    struct command command;   /* all steps as one, with an argument for each distinct buffer */
    struct argument *arguments;

    /* exec/replay.c */
    int report;
    struct condition condition;
    uint64_t blocks_destroyed; /* the driver's count when the kernels' arguments were last right */
};

static inline bool is_swapped(const struct port *port)
{
    return port->after && port->after != port->before;
}

/* exec/recording.c */

/* Makes the worker record its commands. */
bool clt__start_recording(struct worker *worker);

/* Submits a command, and adds it to the worker's recording. */
bool clt__record_command(struct worker *worker, const struct command *command);

/* Before a recorded call uses a storage: makes it an input, unless the capture made it. */
bool clt__record_use(struct worker *worker, struct storage *storage);

/* Makes a storage that has been noted as used one that a replay gives a value. */
bool clt__record_output(struct worker *worker, struct storage *storage);

/* Computes the storages' last values, and notes where they are. */
bool clt__finish_recording(struct worker *worker);

void clt__free_step(struct step *step);

/* The caller holds a reference to the context. */
void clt__free_recording(struct context *context, struct recording *recording);

/* exec/seal.c: drops the steps that nothing depends on, and gives the rest their memory. */
bool clt__seal_recording(struct worker *worker, struct recording *recording);

/* exec/replay.c */

/* Gives a port that is swapped a spare value that nothing else refers to. */
bool clt__prepare_spare(struct worker *worker, struct port *port);

bool clt__replay(struct worker *worker, struct recording *recording);

#endif
