/* Choosing between a kernel's two forms, and launching the generic one. */
#include "exec/generic.h"

#include "codegen/generic.h"
#include "device/pressure.h"
#include "exec/faults.h"
#include "exec/recording.h"

/* A generic program takes about as long to build as this many small ones. */
#define GENERIC_BUILD 3

/* No description starts with this mark, nor does the name of a file. */
struct generic_key {
    uint8_t mark, program, gpu, group;
};

#define GENERIC_MARK 0xfe

static void write_source(struct library *library, const void *data)
{
    const struct generic_key *key = data;
    clt__generate_generic(library, key->program, key->gpu);
}

static bool prime(struct primer *primer, const void *data)
{
    const struct generic_key *key = data;
    *primer = (struct primer){.entries = {MAP_ENTRY, has_reduce(key->program) ? REDUCE_ENTRY : NULL},
                              .group = key->group,
                              .count = SLOTS + 2,
                              .sizes[SLOTS + 1] = CODE_WORDS * sizeof(int64_t)};
    return true;
}

typedef enum lookup finder(struct programs *programs, const struct program_request *request,
                           struct program **program, struct error *error);

/* A driver that refuses a generic program can still compile small ones. */
static enum lookup find_generic(struct worker *worker, finder *find, int index, struct program **program)
{
    struct context *context = worker->context;
    struct generic_key key = {GENERIC_MARK, (uint8_t)index, context->target.gpu_schedule,
                              (uint8_t)clt__generic_group(&context->target)};
    struct program_request request = {.key = &key,
                                      .key_bytes = sizeof key,
                                      .write = write_source,
                                      .data = &key,
                                      .optional = true,
                                      .prime = prime};
    enum lookup lookup = find(&context->programs, &request, program, &worker->error);
    context->generic_programs |= (uint32_t)(lookup == PROGRAM_READY) << index;
    return lookup;
}

int clt__generic_count(void)
{
    return GENERIC_PROGRAMS;
}

bool clt__warm_generic(struct worker *worker, int index)
{
    struct program *program;
    enum lookup lookup = PROGRAM_AGAIN;
    while (lookup == PROGRAM_AGAIN && clt__device_has_program(&worker->context->target.device, index))
        lookup = find_generic(worker, clt__find_program, index, &program);
    return lookup != PROGRAM_FAILED;
}

/* Any that has been used saves loading another. */
static int program_for(const struct context *context, const struct segment *segment)
{
    uint32_t used = segment->programs & context->generic_programs;
    return !used || used >> segment->program & 1 ? segment->program : __builtin_ctz(used);
}

/* The segment's kernel, which `queue` is about to run unless it is NULL. */
static enum lookup find_entry(struct worker *worker, const struct segment *segment, struct queue *queue,
                              const struct entry **entry)
{
    struct context *context = worker->context;
    struct program *program;
    enum lookup lookup = find_generic(worker, clt__load_program, program_for(context, segment), &program);
    if (lookup != PROGRAM_READY)
        return lookup;
    *entry = clt__program_entry(&context->programs, program, segment->reduces ? REDUCE_ENTRY : MAP_ENTRY,
                                queue, &worker->error);
    return !*entry                                            ? PROGRAM_FAILED
           : (*entry)->largest_group < worker->sequence.group ? PROGRAM_REFUSED
                                                              : lookup;
}

/* Loads the sequence's programs, and lists those that no cache has. */
static enum lookup load_programs(struct worker *worker, uint32_t *missing)
{
    const struct sequence *sequence = &worker->sequence;
    *missing = 0;
    for (int i = 0; i < sequence->count; i++) {
        const struct entry *entry;
        enum lookup lookup = find_entry(worker, &sequence->segments[i], NULL, &entry);
        if (lookup == PROGRAM_ABSENT)
            *missing |= 1u << program_for(worker->context, &sequence->segments[i]);
        else if (lookup != PROGRAM_READY)
            return lookup;
    }
    return PROGRAM_READY;
}

/* With empty caches, a short program should not pay for generic kernels that it would hardly use. So they are
 * built once the context has waited as long for programs that they would have spared it. */
static enum lookup build_missing(struct worker *worker, uint32_t missing, const struct program_request *own,
                                 struct program **program)
{
    struct context *context = worker->context;
    if (context->settings.compile != COMPILE_NEVER) {
        enum lookup lookup = clt__load_program(&context->programs, own, program, &worker->error);
        if (lookup != PROGRAM_ABSENT)
            return lookup;
        if (context->needless_builds < __builtin_popcount(missing) * GENERIC_BUILD - 1) {
            context->needless_builds++;
            return PROGRAM_DUE;
        }
        context->needless_builds -= GENERIC_BUILD - 1;
    }
    struct program *generic;
    return find_generic(worker, clt__find_program, __builtin_ctz(missing), &generic) == PROGRAM_FAILED
               ? PROGRAM_FAILED
               : PROGRAM_AGAIN;
}

/* Generic kernels tie streams together: they pass scratch memory on through the pool, and on PoCL all
 * launches of one take turns. A stream that the caller holds back would then stop others that share no tensor
 * with it. */
static bool must_keep_streams_apart(const struct driver *driver)
{
    return driver->may_be_held && driver->streams > 1;
}

bool clt__must_compile(const struct worker *worker)
{
    return worker->context->settings.compile == COMPILE_ALWAYS || worker->is_precompiling ||
           (worker->recording && !worker->recording->paused) ||
           must_keep_streams_apart(&worker->context->driver);
}

/* Even one launch of a generic kernel takes longer than that of a small one, by about half. */
static double lost_time(const struct worker *worker)
{
    return worker->sequence.time - clt__launch_time(&worker->context->target) / 2;
}

/* Other tensors may be unable to leave the device, and work that fits must not fail for want of scratch
 * memory. */
static bool has_room_for_scratch(const struct worker *worker)
{
    const struct draft *draft = worker->plan->draft;
    int64_t results = draft->product ? value_bytes(draft->product) : 0;
    return results <= draft->target->device.largest_buffer &&
           clt__has_free_memory(&worker->context->driver,
                                draft->bytes + (double)(worker->sequence.scratch_bytes + results));
}

enum lookup clt__choose_form(struct worker *worker, const struct program_request *own,
                             struct program **program)
{
    struct programs *programs = &worker->context->programs;
    bool must_compile = clt__must_compile(worker);
    enum lookup lookup = must_compile || programs->settings->compile != COMPILE_NEVER
                             ? clt__peek_program(programs, own, program)
                             : PROGRAM_ABSENT;
    if (lookup != PROGRAM_ABSENT)
        return lookup;
    if (must_compile || !clt__write_sequence(&worker->sequence, worker->plan) ||
        !has_room_for_scratch(worker))
        return PROGRAM_DUE;
    lookup = clt__find_hot_program(programs, own, lost_time(worker), program, &worker->error);
    if (lookup != PROGRAM_ABSENT)
        return lookup;
    uint32_t missing;
    lookup = load_programs(worker, &missing);
    if (lookup != PROGRAM_READY)
        return lookup == PROGRAM_REFUSED ? PROGRAM_DUE : lookup;
    return missing ? build_missing(worker, missing, own, program) : PROGRAM_ABSENT;
}

bool clt__expects_generic(struct worker *worker)
{
    const struct context *context = worker->context;
    bool insists = context->settings.compile == COMPILE_NEVER;
    return !clt__must_compile(worker) && (insists || context->generic_programs) &&
           clt__write_sequence(&worker->sequence, worker->plan) && has_room_for_scratch(worker) &&
           (insists || lost_time(worker) < clt__compile_time(&context->programs));
}

void clt__charge_sequence(struct worker *worker, const struct program_request *own)
{
    clt__charge_program(&worker->context->programs, own, lost_time(worker));
}

static bool launch_segment(struct worker *worker, const struct segment *segment,
                           const struct argument *buffers, struct argument reports, const char *name)
{
    const struct entry *entry;
    if (find_entry(worker, segment, worker->queue, &entry) != PROGRAM_READY)
        return clt__error(&worker->error, CLT_DEVICE_ERROR, "a generic kernel is gone");
    struct argument arguments[SLOTS + 2] = {
        [SLOTS] = reports, [SLOTS + 1] = {.data = segment->words, .size = sizeof segment->words}};
    for (int slot = 0; slot < segment->slot_count; slot++)
        arguments[slot] = buffers[segment->slots[slot]];
    clt__log(&worker->context->log, LOG_DECISIONS, "launch %s of generic/%s.cl", entry->name, entry->name);
    if (!clt__launch(worker, entry, name, segment->groups, worker->sequence.group, SLOTS + 2, arguments))
        return false;
    worker->context->driver.counters[CLT_GENERIC_LAUNCHES]++;
    return true;
}

static bool launch_stages(struct worker *worker, const struct argument *buffers, int report, const char *name)
{
    struct segment *stage = worker->sequence.segments, *last = stage + worker->sequence.count;
    struct argument reports = report < 0 ? (struct argument){0} : WRITES(worker->context->reports);
    for (struct segment *end; stage < last; stage = end) {
        for (end = stage + 1; end < last && end->continues;)
            end++;
        for (int64_t first = 0; first < stage->points; first += stage->chunk) {
            for (struct segment *segment = stage; segment < end; segment++) {
                if (!segment->reduces) {
                    segment->words[MAP_FIRST] = first;
                    segment->words[MAP_END] = smaller(first + stage->chunk, stage->points);
                    segment->words[MAP_REPORT] =
                        larger(report, 0) * (int64_t)(sizeof(struct fault) / sizeof(int64_t));
                }
                if (!launch_segment(worker, segment, buffers, reports, name))
                    return false;
            }
        }
    }
    return true;
}

enum run clt__run_sequence(struct worker *worker, struct buffer *const *outputs, struct buffer *product,
                           const char *name)
{
    struct driver *driver = &worker->context->driver;
    const struct plan *plan = worker->plan;
    const struct description *description = &plan->description;
    uint32_t missing;
    enum lookup lookup = load_programs(worker, &missing);
    if (lookup != PROGRAM_READY || missing)
        return lookup == PROGRAM_FAILED ? RUN_FAILED : RUN_STALE;
    int report = description->checks ? clt__claim_report(worker) : -1;
    struct buffer *scratch =
        description->checks && report < 0
            ? NULL
            : clt__buffer_new(driver, (size_t)worker->sequence.scratch_bytes, &worker->error);
    if (!scratch)
        return RUN_FAILED;

    struct argument buffers[PRODUCT_BUFFER + 1];
    clt__list_buffers(plan, outputs, buffers);
    buffers[SCRATCH_BUFFER] = WRITES(scratch);
    buffers[PRODUCT_BUFFER] = READS(product);
    uint64_t launches = driver->counters[CLT_LAUNCHES];
    bool done = launch_stages(worker, buffers, report, name);
    if (done) {
        /* The counts of a plan do not depend on what a cache holds. */
        driver->counters[CLT_LAUNCHES] = launches + 1 + description->split;
        buffers[description->buffer_count] = READS(product);
        clt__note_writes(driver, description->buffer_count + 1, buffers);
        clt__pass_on_faults(plan, outputs, report);
    }
    clt__buffer_release(driver, scratch);
    return done ? RUN_DONE : RUN_FAILED;
}
