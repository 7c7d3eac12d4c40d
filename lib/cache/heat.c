/* When work that a generic kernel can do gets a program of its own.
 *
 * Nothing tells how often the work will come again. So each step is taken once the time that has been lost
 * matches what the step costs, which never costs more than twice the best choice. The times are estimates,
 * so that the same calls build the same programs on a busy machine. */
#include "cache/table.h"

/* Loading a program from the disk cache, in seconds. */
#define LOAD_TIME 0.008

/* What a build in the background costs the caller, as a share of waiting for it; and a context's first. */
#define BACKGROUND_SHARE 0.125
#define FIRST_SHARE 0.75

/* About as many launches as the host may be ahead of the device. */
#define QUEUED_RUNS 1000

double clt__compile_time(const struct programs *programs)
{
    return programs->driver->device->properties.cpu ? 0.4 : 0.1;
}

/* Programs that share an account are built a little sooner. */
static float *account_of(struct programs *programs, const struct program_request *request)
{
    return &programs->accounts[XXH3_64bits(request->key, request->key_bytes) % ACCOUNTS];
}

enum lookup clt__find_hot_program(struct programs *programs, const struct program_request *request,
                                  double lost, struct program **program, struct error *error)
{
    if (programs->settings->compile == COMPILE_NEVER)
        return PROGRAM_ABSENT;
    /* Waiting keeps the queue from filling with slow runs. For brief ones it would only stall the caller. */
    bool is_brief = lost * QUEUED_RUNS < clt__compile_time(programs);
    lost += *account_of(programs, request);
    if (lost >= clt__compile_time(programs) && !is_brief)
        return PROGRAM_DUE;
    return lost >= LOAD_TIME ? clt__load_program(programs, request, program, error) : PROGRAM_ABSENT;
}

void clt__charge_program(struct programs *programs, const struct program_request *request, double lost)
{
    if (programs->settings->compile == COMPILE_NEVER)
        return;
    float *account = account_of(programs, request);
    *account += (float)lost;
    programs->lost += lost;
    /* The first build also starts the compiler, and a short process would wait for it at its exit. */
    bool has_compiled = programs->driver->counters[CLT_COMPILES] > 0;
    bool may_start = has_compiled || programs->lost >= FIRST_SHARE * clt__compile_time(programs);
    if (may_start && *account >= BACKGROUND_SHARE * clt__compile_time(programs))
        clt__order_program(programs, request);
}

void clt__close_account(struct programs *programs, const struct program_request *request)
{
    *account_of(programs, request) = 0;
}
