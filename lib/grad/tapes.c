/* The public calls that begin, end and read a tape. */
#include <stdlib.h>

#include "grad/backward.h"
#include "ops/lists.h"

static bool check_parameter(clt_scope *s, const clt_tensor *x, int number)
{
    struct view view;
    clt__view_of(x, &view);
    if (!has_kind(x->dtype, KIND_INEXACT))
        return clt__fail(s, CLT_TYPE_ERROR, "parameter %d holds %s, and only floats have gradients", number,
                         clt__dtypes[x->dtype].name);
    if (x->weak)
        return clt__fail(s, CLT_VALUE_ERROR, "parameter %d is a weak scalar; give it a type with clt_astype",
                         number);
    return !clt__may_repeat(&view) ||
           clt__fail(s, CLT_VALUE_ERROR, "parameter %d, of shape %s, repeats elements; watch a copy", number,
                     SHAPE_TEXT(x));
}

static clt_tape *begin(clt_scope *s, int count, clt_tensor *const *parameters)
{
    for (int i = 0; i < count; i++)
        if (!check_parameter(s, parameters[i], i))
            return NULL;
    clt_tape *tape = calloc(1, sizeof *tape);
    if (!tape)
        return clt__fail_to_allocate(s);
    struct context *context = tape->context = context_of(s);
    lock_context(context);
    context->references++;
    tape->serial = ++context->graph.marks;
    tape->is_recording = true;
    tape->first = clt__add_bare_entry(s, tape, tensors_of(0, NULL), tensors_of(count, parameters));
    for (int i = 0; tape->first && i < count; i++)
        tape->first->outputs[i].version->is_parameter = true;
    unlock_context(context);
    if (tape->first)
        return tape;
    clt_tape_release(tape);
    return NULL;
}

clt_tape *clt_begin_tape(clt_scope *s, int count, clt_tensor *const *parameters)
{
    clt_tape *tape = NULL;
    COMMAND_IF(s, clt__enter(s, __func__, count, parameters), tape = begin(s, count, parameters));
    return tape;
}

static bool check_tape(clt_scope *s, const clt_tape *tape)
{
    if (!tape || tape->context != context_of(s))
        return clt__fail(s, CLT_VALUE_ERROR, "the tape %s", tape ? "belongs to another context" : "is NULL");
    return !tape->is_broken || clt__fail(s, CLT_VALUE_ERROR, "the tape has missed a call, which failed");
}

static void end(clt_scope *s, clt_tape *tape, int count, clt_tensor *const *results)
{
    if (!check_tape(s, tape))
        return;
    if (!tape->is_recording) {
        clt__fail(s, CLT_VALUE_ERROR, "the tape has ended already");
        return;
    }
    lock_context(tape->context);
    tape->results = clt__add_bare_entry(s, tape, tensors_of(count, results), tensors_of(0, NULL));
    unlock_context(tape->context);
}

clt_status clt_end_tape(clt_scope *s, clt_tape *tape, int count, clt_tensor *const *results)
{
    clt_status status = COMMAND_IF(s, clt__enter(s, __func__, count, results), end(s, tape, count, results));
    if (tape && !clt__forked)
        clt__stop_tape(tape);
    return status;
}

static void pull_back(clt_scope *s, clt_tape *tape, int count, clt_tensor *const *seeds, bool keep,
                      clt_tensor **gradients)
{
    if (!check_tape(s, tape) || !clt__check_list(s, count, seeds, "seeds"))
        return;
    if (!tape->results || tape->is_spent)
        clt__fail(s, CLT_VALUE_ERROR, "the tape %s",
                  tape->is_spent ? "has freed what it saved" : "has not been ended with results");
    else if (count != tape->results->input_count)
        clt__fail(s, CLT_VALUE_ERROR, "there are %d seeds for %d results", count, tape->results->input_count);
    for (int i = 0; i < count && !has_failed(s); i++)
        if (seeds[i])
            clt__check_operands(s, 1, &seeds[i]);
    if (!has_failed(s))
        clt__pull_back(s, tape, seeds, keep, gradients);
}

static int count_of_parameters(const clt_tape *tape)
{
    return tape ? tape->first->output_count : 0;
}

clt_status clt_pull_back(clt_scope *s, clt_tape *tape, int count, clt_tensor *const *seeds, bool keep,
                         clt_tensor **gradients)
{
    return SEVERAL(s, pull_back(s, tape, count, seeds, keep, gradients), count_of_parameters(tape), gradients,
                   0, NULL);
}

static void differentiate(clt_scope *s, clt_tape *tape, clt_tensor *result, clt_tensor *seed,
                          clt_tensor **gradients)
{
    if (!seed && (result->size != 1 || !has_kind(result->dtype, KIND_FLOAT)))
        clt__fail(s, result->size == 1 ? CLT_TYPE_ERROR : CLT_SHAPE_ERROR,
                  "without a seed the result must be one real float, not %s of shape %s",
                  clt__dtypes[result->dtype].name, SHAPE_TEXT(result));
    clt_end_tape(s, tape, 1, &result);
    seed = seed ? seed : clt_int(s, 1);
    clt_pull_back(s, tape, 1, &seed, false, gradients);
}

clt_status clt_gradients(clt_scope *s, clt_tape *tape, clt_tensor *result, clt_tensor *seed,
                         clt_tensor **gradients)
{
    clt_status status = SEVERAL(s, differentiate(s, tape, result, seed, gradients), count_of_parameters(tape),
                                gradients, 1, &result);
    clt_tape_release(tape);
    return status;
}

void clt_tape_release(clt_tape *tape)
{
    if (!tape || clt__forked)
        return;
    clt__stop_tape(tape);
    while (tape->newest) {
        struct tape_entry *entry = tape->newest;
        tape->newest = entry->older;
        clt__drop_saved(entry);
        free(entry);
    }
    lock_context(tape->context);
    clt__context_leave(tape->context);
    free(tape);
}

clt_tensor *clt_stop_gradient(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, is_taped(s, 1, &x) ? clt__untaped(s, x) : clt_copy(s, x), x);
}
