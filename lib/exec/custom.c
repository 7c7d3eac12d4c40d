/* The programs of callers' functions and kernels. */
#include "exec/custom.h"

#include <stdio.h>
#include <string.h>
#include <utlist.h>

#include "codegen/build_log.h"
#include "codegen/function.h"

static void report_refusal(struct worker *worker, const char *subject, const char *source,
                           const struct text *log)
{
    struct error *error = &worker->error;
    clt__error(error, CLT_COMPILE_ERROR, "%s does not compile:\n", subject);
    clt__text_free(&worker->long_message);
    clt__append(&worker->long_message, "%s", error->message);
    clt__append_build_log(&worker->long_message, log->data ? log->data : "", source);
}

/* `subject` names the source in a message. */
static struct program *find_program(struct worker *worker, const uint64_t *hash, clt_dtype generic,
                                    const char *source, const char *subject, bool *waited)
{
    /* No description starts with these bits, nor does the name of a file. */
    uint64_t key[] = {UINT64_MAX, hash[0], hash[1], (uint64_t)generic};
    struct text log = {0};
    struct program_request request = {
        .key = key, .key_bytes = sizeof key, .source = source, .build_log = &log};
    struct program *program = NULL;
    struct error failure;
    failure.status = CLT_OK;
    failure.call = NULL;
    enum lookup lookup;
    while ((lookup = clt__find_program(&worker->context->programs, &request, &program, &failure)) ==
           PROGRAM_AGAIN)
        *waited = true;
    if (failure.status == CLT_COMPILE_ERROR)
        report_refusal(worker, subject, source, &log);
    else if (lookup != PROGRAM_READY)
        clt__error(&worker->error, failure.status, "%s", failure.message);
    clt__text_free(&log);
    return lookup == PROGRAM_READY ? program : NULL;
}

static bool compiles(struct worker *worker, const struct function *function,
                     const struct clt_function *definition, clt_dtype generic)
{
    char subject[sizeof function->name + 32];
    (void)snprintf(subject, sizeof subject, definition->generic ? "%s, with %s for T," : "%s", function->name,
                   definition->generic ? clt__spell_type(generic) : "");
    struct text trial = {0};
    clt__append(&trial, "%s", function->text);
    clt__write_trial(&trial, function);
    bool waited, sound = trial.failed ? clt__out_of_host_memory(&worker->error)
                                      : find_program(worker, definition->hash, generic, trial.data, subject,
                                                     &waited) != NULL;
    clt__text_free(&trial);
    return sound;
}

/* Moves it to the front, where the functions of a loop then stay. */
static struct function *find_function(struct context *context, const char *symbol)
{
    for (struct function **link = &context->functions; *link; link = &(*link)->next) {
        struct function *function = *link;
        if (strcmp(function->symbol, symbol) == 0) {
            *link = function->next;
            LL_PREPEND(context->functions, function);
            return function;
        }
    }
    return NULL;
}

const struct function *clt__function_for(struct worker *worker, const struct clt_function *definition,
                                         clt_dtype generic)
{
    struct context *context = worker->context;
    struct function wanted;
    clt__specialise(&wanted, definition, generic);
    struct function *function = find_function(context, wanted.symbol);
    if (function)
        return function;

    struct text text = {0};
    clt__write_function(&text, &wanted, definition, generic, context->target.device.fp64);
    wanted.text = text.data;
    struct function *added = text.failed ? NULL : malloc(sizeof *added);
    if (!added) {
        clt__out_of_host_memory(&worker->error);
    } else if (compiles(worker, &wanted, definition, generic)) {
        /* Another thread may have come first, while this one compiled. */
        function = find_function(context, wanted.symbol);
        if (!function) {
            *added = wanted;
            LL_PREPEND(context->functions, added);
            return added;
        }
    }
    clt__text_free(&text);
    free(added);
    return function;
}

const struct entry *clt__entry_for(struct worker *worker, const struct clt_kernel *kernel, bool *waited)
{
    struct program *program =
        find_program(worker, kernel->hash, CLT_AUTO, kernel->source, "the source", waited);
    return program
               ? clt__program_entry(&worker->context->programs, program, kernel->name, NULL, &worker->error)
               : NULL;
}
