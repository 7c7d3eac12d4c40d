/* The loop over tokens, and the choice of each. */
#include "generate.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "folder.h"

/* A read waits for the device. Between reads the tokens stay there, and the host works ahead. */
#define TOKENS_PER_READ 8

/* A graph has fixed shapes, so it is given this much of the cache, or twice as much, and so on. With all of
 * the cache, attention would split even a short text among the cores, which takes another launch. */
#define SHORTEST_REACH 128

struct sample {
    const struct model *model;
    const struct options *options;
    int64_t cached, given, length; /* the tokens in the cache at the start, in the prompt, and so far */
    clt_tensor *text, *history, *uniform;

    clt_graph *graph;
    int64_t reach;
    clt_tensor *graph_length; /* which the graph counts up */
};

/* The largest of the logits plus Gumbel noise is a draw from their softmax. */
static clt_tensor *choose(clt_scope *s, const struct sample *sample, clt_tensor *logits)
{
    if (!sample->uniform)
        return clt_argmax(s, logits, CLT_ALL_AXES, true);
    clt_tensor *tokens, *best = clt_top_k(s, logits, clt_size_of(sample->uniform), 0, true, &tokens);
    clt_tensor *noise = clt_negative(s, clt_log(s, clt_negative(s, clt_log(s, sample->uniform))));
    clt_tensor *scores = clt_add(s, best, clt_multiply(s, noise, clt_float(s, sample->options->temperature)));
    return clt_take(s, tokens, clt_argmax(s, scores, CLT_ALL_AXES, true), 0);
}

/* Writes a token to the text at `next`, and its logits to the history at `row`. */
static void add_token(clt_scope *parent, const struct sample *sample, const struct positions *at,
                      clt_subscript next, clt_subscript row)
{
    clt_scope *s = clt_nest(parent);
    clt_tensor *logits = sample->model->predict(s, sample->model, sample->text, at);
    if (sample->history)
        clt_index_put(s, sample->history, 1, &row, logits);
    clt_tensor *token = choose(s, sample, logits);
    clt_clear_except(s, 1, &token); /* so that nothing needs the text as it was */
    clt_index_put(s, sample->text, 1, &next, token);
    clt_close(s);
}

/* Takes in the prompt, or else the newest token. */
static void step_eagerly(clt_scope *s, const struct sample *sample)
{
    int64_t end = sample->length, first = end == sample->given ? sample->cached : end - 1;
    struct positions at = {CLT_RANGE(first, end), end, NULL};
    add_token(s, sample, &at, CLT_AT(end), CLT_AT(end - sample->given));
}

/* The same step with its position in a tensor, so that it can be replayed. */
static void capture_step(clt_scope *s, struct sample *sample)
{
    while (sample->reach < sample->length)
        sample->reach = sample->reach ? 2 * sample->reach : SHORTEST_REACH;
    if (sample->reach > sample->model->context)
        sample->reach = sample->model->context;
    clt_graph_release(sample->graph);

    clt_begin_capture(s);
    clt_tensor *length = sample->graph_length, *one = clt_int(s, 1);
    add_token(s, sample,
              &(struct positions){CLT_WINDOW(clt_subtract(s, length, one), 1), sample->reach, length},
              CLT_WINDOW(length, 1), CLT_WINDOW(clt_subtract(s, length, clt_int(s, sample->given)), 1));
    clt_assign(s, length, clt_add(s, length, one));
    sample->graph = clt_end_capture(s, 0, NULL);
}

static void step(clt_scope *s, struct generator *generator, struct sample *sample)
{
    if (sample->uniform)
        clt_assign(s, sample->uniform,
                   clt_random_uniform(s, (uint64_t)sample->options->seed, generator->draws++, CLT_F32,
                                      clt_shape_of(sample->uniform), 0, 1));
    if (sample->options->eager || sample->length == sample->given)
        step_eagerly(s, sample);
    else if (sample->length > sample->reach)
        capture_step(s, sample);
    else
        clt_replay(s, sample->graph);
    sample->length++;
    clt_clear(s);
}

/* Prints text[*printed] up to text[end]. Returns whether it stopped at an end token after the prompt. */
static bool print_text(clt_scope *s, const struct generator *generator, const struct sample *sample,
                       int64_t *printed, int64_t end)
{
    int64_t count = end - *printed, *tokens = allocate(s, (size_t)count, sizeof *tokens);
    clt_read(s, clt_slice(s, sample->text, 0, *printed, end, 1), tokens, (size_t)count * sizeof *tokens);
    bool ended = false;
    for (int64_t i = 0; i < count && !ended && clt_error(s) == CLT_OK; i++, ++*printed) {
        if (generator->options.ids)
            printf("%" PRId64 " ", tokens[i]);
        else if (tokens[i] != generator->model->end_token)
            tokenizer_write(generator->tokenizer, tokens[i], stdout);
        ended = tokens[i] == generator->model->end_token && *printed >= sample->given;
    }
    free(tokens);
    if (fflush(stdout) != 0)
        fail(s, CLT_IO_ERROR, "cannot write the text");
    return ended;
}

struct reading {
    double seconds;
    uint64_t launches, programs;
};

static struct reading take_reading(const clt_scope *s)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (struct reading){(double)now.tv_sec + 1e-9 * (double)now.tv_nsec, clt_counter(s, CLT_LAUNCHES),
                            clt_counter(s, CLT_COMPILES) + clt_counter(s, CLT_DISK_HITS)};
}

static void report(const char *phase, int64_t tokens, struct reading start, struct reading end)
{
    double seconds = end.seconds - start.seconds;
    if (tokens)
        fprintf(stderr,
                "%s: %" PRId64 " tokens in %.1f ms, %.1f tokens/s, %" PRIu64 " launches, %" PRIu64
                " new programs\n",
                phase, tokens, 1e3 * seconds, (double)tokens / seconds, end.launches - start.launches,
                end.programs - start.programs);
}

static struct sample start_sample(clt_scope *s, const struct generator *generator, struct prompt prompt,
                                  int64_t most)
{
    const struct options *options = &generator->options;
    int64_t given = clt_size_of(prompt.tokens), vocabulary = generator->model->vocabulary;
    struct sample sample = {.model = generator->model,
                            .options = options,
                            .cached = prompt.cached,
                            .given = given,
                            .length = given};
    sample.text = clt_empty(s, CLT_I64, CLT_DIMS(given + most));
    clt_assign(s, clt_slice(s, sample.text, 0, 0, given, 1), prompt.tokens);
    sample.graph_length = clt_from_host(s, CLT_I64, CLT_NO_DIMS, &(int64_t){given + 1});
    if (options->logits_path)
        sample.history = clt_empty(s, CLT_F32, CLT_DIMS(most, vocabulary));
    if (options->top_k > 1)
        sample.uniform =
            clt_empty(s, CLT_F32, CLT_DIMS(options->top_k < vocabulary ? options->top_k : vocabulary));
    return sample;
}

clt_tensor *generate(clt_scope *parent, struct generator *generator, struct prompt prompt)
{
    const struct options *options = &generator->options;
    int64_t given = clt_size_of(prompt.tokens), room = generator->model->context + 1 - given;
    if (room < 1) {
        fail(parent, CLT_VALUE_ERROR,
             "the prompt has %" PRId64 " tokens, but the model's context holds %" PRId64, given,
             generator->model->context);
        return NULL;
    }
    int64_t most = options->tokens < room ? options->tokens : room, made = 0;
    int64_t printed = prompt.is_shown ? 0 : given;
    clt_scope *s = clt_nest(parent), *temporaries = clt_nest(parent);
    struct sample sample = start_sample(s, generator, prompt, most);
    bool ended = print_text(s, generator, &sample, &printed, given);

    struct reading start = take_reading(s), prompted = start;
    while (made < most && !ended && clt_error(s) == CLT_OK) {
        step(temporaries, generator, &sample);
        if (made++ % TOKENS_PER_READ == 0 || made == most)
            ended = print_text(temporaries, generator, &sample, &printed, sample.length);
        if (made == 1)
            prompted = take_reading(s);
    }
    struct reading end = take_reading(s);
    puts("");
    fflush(stdout);

    if (sample.history)
        clt_save(s, options->logits_path, clt_slice(s, sample.history, 0, 0, printed - given, 1));
    if (made && clt_error(s) == CLT_OK) {
        report("prompt", given - prompt.cached, start, prompted);
        report("generation", made - 1, prompted, end);
        if (!ended && made < options->tokens)
            fprintf(stderr, "stopped: the context of %" PRId64 " tokens is full\n",
                    generator->model->context);
    }
    clt_graph_release(sample.graph);
    clt_tensor *text = clt_keep(parent, clt_slice(s, sample.text, 0, 0, printed, 1));
    clt_close(temporaries);
    clt_close(s);
    return text;
}
