/* Saving and resuming. The masters of half-precision parameters are saved as the model's weights, so a run
 * may go on in either precision. */
#include "checkpoint.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "language/folder.h"

#define MODEL_FILE "model.safetensors"
#define STATE_FILE "optimizer.safetensors"

/* The number of the parameter if an entry of the optimizer's state is named "7.master" or the like, else -1.
 */
static int mastered(const char *name)
{
    char *rest;
    long number = strtol(name, &rest, 10);
    return strcmp(rest, ".master") == 0 ? (int)number : -1;
}

static const char *step_in(const clt_file *file)
{
    for (const char *const *entry = clt_file_metadata(file); *entry; entry += 2)
        if (strcmp(entry[0], "step") == 0)
            return entry[1];
    return "none";
}

void restore_checkpoint(clt_scope *parent, const struct gpt2 *gpt2, const clt_optimizer *optimizer,
                        const char *folder, bool resumes)
{
    clt_scope *s = clt_nest(parent);
    clt_file *model = open_tensors(s, folder, MODEL_FILE);
    clt_file *state = resumes ? open_tensors(s, folder, STATE_FILE) : NULL;
    /* Each file is replaced whole, but a run may have been stopped between the two. */
    if (state && strcmp(step_in(model), step_in(state)) != 0)
        fail(s, CLT_VALUE_ERROR, "in %s, the weights are of step %s and the optimizer's state of step %s",
             folder, step_in(model), step_in(state));
    for (int i = 0; i < clt_optimizer_state_count(optimizer); i++) {
        const char *name = clt_optimizer_state_name(optimizer, i);
        clt_tensor *own = clt_optimizer_state(s, optimizer, i);
        if (mastered(name) >= 0)
            clt_assign(s, own, clt_file_load(s, model, gpt2->names[mastered(name)]));
        else if (state)
            clt_assign(s, own, clt_file_load(s, state, name));
        else
            continue;
        clt_eval(s, own);
        clt_clear(s);
    }
    clt_file_close(model);
    clt_file_close(state);
    clt_close(s);
}

void prepare_checkpoints(clt_scope *s, const char *source, const char *folder)
{
    if (clt_error(s) != CLT_OK)
        return;
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        fail(s, CLT_IO_ERROR, "%s: %s", folder, strerror(errno));
    copy_json(s, source, folder, "config.json");
    copy_json(s, source, folder, "tokenizer.json");
}

void save_checkpoint(clt_scope *parent, const struct gpt2 *gpt2, const clt_optimizer *optimizer,
                     const char *folder)
{
    clt_scope *s = clt_nest(parent);
    char step[24];
    snprintf(step, sizeof step, "%.0f", clt_item(s, clt_optimizer_state(s, optimizer, 0)));
    const char *metadata[] = {"format", "pt", "step", step, NULL};

    /* The weights come first, and then the rest of the state. */
    int weights = gpt2->parameter_count, count = weights;
    size_t room = (size_t)weights + (size_t)clt_optimizer_state_count(optimizer);
    const char **names = allocate(s, room, sizeof *names);
    clt_tensor **tensors = allocate(s, room, sizeof(clt_tensor *));
    if (names && tensors) {
        for (int i = 0; i < weights; i++) {
            names[i] = gpt2->names[i];
            tensors[i] = gpt2->parameters[i];
        }
        for (int i = 0; i < clt_optimizer_state_count(optimizer); i++) {
            const char *name = clt_optimizer_state_name(optimizer, i);
            if (mastered(name) < 0)
                names[count] = name;
            tensors[mastered(name) < 0 ? count++ : mastered(name)] = clt_optimizer_state(s, optimizer, i);
        }
        save_tensors(s, folder, STATE_FILE, count - weights, names + weights, tensors + weights, metadata);
        save_tensors(s, folder, MODEL_FILE, weights, names, tensors, metadata);
    }
    free(names);
    free(tensors);
    clt_close(s);
}
