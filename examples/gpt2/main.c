/* Text generation with GPT-2: the command line, the loop over tokens, and the choice of each. */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "folder.h"
#include "model.h"
#include "tokenizer.h"

#define EXIT_USAGE 2

/* A read waits for the device. Between reads the tokens stay there, and the host works ahead. */
#define TOKENS_PER_READ 8

static const char usage[] =
    "usage: gpt2 [OPTION...] FOLDER PROMPT\n"
    "Continues PROMPT with the model whose config.json, model.safetensors and tokenizer.json are in FOLDER.\n"
    "\n"
    "  -n, --tokens N       write at most N tokens (64)\n"
    "  -k, --top-k K        draw each from the K likeliest (1, which is greedy)\n"
    "  -t, --temperature T  divide the logits by T before drawing (1)\n"
    "  -s, --seed N         the seed of the draws (0)\n"
    "      --samples N      continue the prompt N times (1)\n"
    "      --f16            compute in half precision\n"
    "      --ids            print the tokens' numbers instead of their text\n"
    "      --logits FILE    save the last sample's logits as .npy, one row for each token written\n"
    "  -h, --help           print this\n";

struct options {
    const char *folder, *prompt, *logits_path;
    int64_t tokens, top_k, seed, samples;
    double temperature;
    clt_dtype dtype;
    bool ids;
};

struct generator {
    struct options options;
    struct model model;
    struct tokenizer *tokenizer;
    clt_tensor *prompt;
    uint64_t draws;
};

/* ---- Generating */

/* The largest of the logits plus Gumbel noise is a draw from their softmax. */
static clt_tensor *choose(clt_scope *s, struct generator *generator, clt_tensor *logits)
{
    const struct options *options = &generator->options;
    if (options->top_k == 1)
        return clt_argmax(s, logits, CLT_ALL_AXES, true);
    int64_t k = options->top_k < clt_size_of(logits) ? options->top_k : clt_size_of(logits);
    clt_tensor *tokens, *best = clt_astype(s, clt_top_k(s, logits, k, 0, true, &tokens), CLT_F32);
    clt_tensor *uniform =
        clt_random_uniform(s, (uint64_t)options->seed, generator->draws++, CLT_F32, CLT_DIMS(k), 0, 1);
    clt_tensor *noise = clt_negative(s, clt_log(s, clt_negative(s, clt_log(s, uniform))));
    clt_tensor *scores = clt_add(s, best, clt_multiply(s, noise, clt_float(s, options->temperature)));
    return clt_take(s, tokens, clt_argmax(s, scores, CLT_ALL_AXES, true), 0);
}

/* Prints text[*printed] up to text[end]. Returns whether it stopped at an end token after the prompt. */
static bool print_text(clt_scope *s, const struct generator *generator, clt_tensor *text, int64_t *printed,
                       int64_t end)
{
    int64_t count = end - *printed, *tokens = allocate(s, (size_t)count, sizeof *tokens);
    clt_read(s, clt_slice(s, text, 0, *printed, end, 1), tokens, (size_t)count * sizeof *tokens);
    bool ended = false;
    for (int64_t i = 0; i < count && !ended && clt_error(s) == CLT_OK; i++, ++*printed) {
        if (generator->options.ids)
            printf("%" PRId64 " ", tokens[i]);
        else if (tokens[i] != generator->model.end_token)
            tokenizer_write(generator->tokenizer, tokens[i], stdout);
        ended = tokens[i] == generator->model.end_token && *printed >= clt_size_of(generator->prompt);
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

static void generate(clt_scope *parent, struct generator *generator)
{
    const struct options *options = &generator->options;
    const struct model *model = &generator->model;
    int64_t given = clt_size_of(generator->prompt), room = model->context + 1 - given;
    int64_t most = options->tokens < room ? options->tokens : room, made = 0, printed = 0;
    clt_scope *s = clt_nest(parent);
    clt_tensor *text = clt_empty(s, CLT_I64, CLT_DIMS(given + most));
    clt_tensor *history =
        options->logits_path ? clt_empty(s, CLT_F32, CLT_DIMS(most, model->vocabulary)) : NULL;
    clt_assign(s, clt_slice(s, text, 0, 0, given, 1), generator->prompt);
    bool ended = print_text(s, generator, text, &printed, given);

    struct reading start = take_reading(s), prompted = start;
    for (int64_t past = 0; made < most && !ended && clt_error(s) == CLT_OK;) {
        clt_tensor *logits = model_predict(s, model, clt_slice(s, text, 0, past, given + made, 1), past);
        past = given + made;
        if (history)
            clt_assign(s, clt_select(s, history, 0, made), logits);
        clt_tensor *next = choose(s, generator, logits);
        clt_clear_except(s, 3, (clt_tensor *[]){text, history, next});
        clt_assign(s, clt_select(s, text, 0, past), next);
        if (made++ % TOKENS_PER_READ == 0 || made == most)
            ended = print_text(s, generator, text, &printed, given + made);
        if (made == 1)
            prompted = take_reading(s);
    }
    struct reading end = take_reading(s);
    puts("");
    fflush(stdout);

    if (history)
        clt_save(s, options->logits_path, clt_slice(s, history, 0, 0, printed - given, 1));
    if (made && clt_error(s) == CLT_OK) {
        report("prompt", given, start, prompted);
        report("generation", made - 1, prompted, end);
        if (!ended && made < options->tokens)
            fprintf(stderr, "stopped: the context of %" PRId64 " tokens is full\n", model->context);
    }
    clt_close(s);
}

static clt_tensor *encode_prompt(clt_scope *s, const struct generator *generator)
{
    const struct model *model = &generator->model;
    clt_tensor *prompt = tokenizer_encode(s, generator->tokenizer, generator->options.prompt);
    if (clt_size_of(prompt) > model->context)
        fail(s, CLT_VALUE_ERROR, "the prompt has %" PRId64 " tokens, but the model's context holds %" PRId64,
             clt_size_of(prompt), model->context);
    else if (!clt_size_of(prompt) && model->end_token < 0)
        fail(s, CLT_VALUE_ERROR, "the prompt is empty, and the model has no token that starts a text");
    return clt_size_of(prompt) ? prompt : clt_from_host(s, CLT_I64, CLT_DIMS(1), &model->end_token);
}

/* ---- The command line */

static bool parse_whole(const char *name, int64_t least, int64_t *number)
{
    char *rest;
    errno = 0;
    *number = strtoll(optarg, &rest, 10);
    if (!errno && rest != optarg && !*rest && *number >= least)
        return true;
    fprintf(stderr, "gpt2: --%s takes a whole number from %" PRId64 " on, not \"%s\"\n", name, least, optarg);
    return false;
}

static bool parse_temperature(double *temperature)
{
    char *rest;
    *temperature = strtod(optarg, &rest);
    if (rest != optarg && !*rest && *temperature >= 0 && isfinite((float)*temperature))
        return true;
    fprintf(stderr, "gpt2: --temperature takes a number from 0 on, not \"%s\"\n", optarg);
    return false;
}

static bool parse_option(int letter, struct options *options)
{
    switch (letter) {
    case 'n':
        return parse_whole("tokens", 0, &options->tokens);
    case 'k':
        return parse_whole("top-k", 1, &options->top_k);
    case 't':
        return parse_temperature(&options->temperature);
    case 's':
        return parse_whole("seed", 0, &options->seed);
    case 'S':
        return parse_whole("samples", 1, &options->samples);
    case 'F':
        options->dtype = CLT_F16;
        return true;
    case 'I':
        options->ids = true;
        return true;
    case 'L':
        options->logits_path = optarg;
        return true;
    case 'h':
        exit(fputs(usage, stdout) < 0);
    default:
        return false;
    }
}

static struct options parse_arguments(int argc, char **argv)
{
    static const struct option names[] = {{"tokens", required_argument, NULL, 'n'},
                                          {"top-k", required_argument, NULL, 'k'},
                                          {"temperature", required_argument, NULL, 't'},
                                          {"seed", required_argument, NULL, 's'},
                                          {"samples", required_argument, NULL, 'S'},
                                          {"f16", no_argument, NULL, 'F'},
                                          {"ids", no_argument, NULL, 'I'},
                                          {"logits", required_argument, NULL, 'L'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    struct options options = {.tokens = 64, .top_k = 1, .samples = 1, .temperature = 1, .dtype = CLT_F32};
    for (int letter; (letter = getopt_long(argc, argv, "n:k:t:s:h", names, NULL)) != -1;)
        if (!parse_option(letter, &options))
            exit(EXIT_USAGE);
    if (argc - optind != 2) {
        fputs(usage, stderr);
        exit(EXIT_USAGE);
    }
    options.folder = argv[optind];
    options.prompt = argv[optind + 1];
    return options;
}

int main(int argc, char **argv)
{
    struct generator generator = {.options = parse_arguments(argc, argv)};
    const struct options *options = &generator.options;
    clt_scope *s = clt_open(NULL);
    model_load(s, &generator.model, options->folder, options->dtype);
    generator.tokenizer = tokenizer_load(s, options->folder);
    generator.prompt = generator.tokenizer ? encode_prompt(s, &generator) : NULL;
    for (int64_t i = 0; i < options->samples && clt_error(s) == CLT_OK; i++)
        generate(s, &generator);

    clt_status status = clt_error(s);
    if (status != CLT_OK)
        fprintf(stderr, "gpt2: %s\n", clt_error_message(s));
    tokenizer_free(generator.tokenizer);
    model_free(&generator.model);
    clt_close(s);
    return status != CLT_OK;
}
