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

/* Returns the last of the tokens. */
static int64_t print_tokens(clt_scope *s, const struct generator *generator, clt_tensor *tokens)
{
    int64_t count = clt_size_of(tokens), *numbers = allocate(s, (size_t)count, sizeof *numbers), last = -1;
    clt_read(s, tokens, numbers, (size_t)count * sizeof *numbers);
    for (int64_t i = 0; i < count && clt_error(s) == CLT_OK; i++) {
        last = numbers[i];
        if (generator->options.ids)
            printf("%" PRId64 " ", last);
        else if (last != generator->model.end_token)
            tokenizer_write(generator->tokenizer, last, stdout);
    }
    free(numbers);
    if (fflush(stdout) != 0)
        fail(s, CLT_IO_ERROR, "cannot write the text");
    return last;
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

static void generate(clt_scope *parent, struct generator *generator, clt_tensor *prompt)
{
    const struct options *options = &generator->options;
    const struct model *model = &generator->model;
    int64_t room = model->context + 1 - clt_size_of(prompt);
    int64_t most = options->tokens < room ? options->tokens : room, written = 0, past = 0;
    clt_scope *s = clt_nest(parent);
    clt_tensor *history =
        options->logits_path ? clt_empty(s, CLT_F32, CLT_DIMS(most, model->vocabulary)) : NULL;
    print_tokens(s, generator, prompt);

    struct reading start = take_reading(s), prompted = start;
    bool ended = false;
    for (clt_tensor *tokens = prompt; written < most && !ended && clt_error(s) == CLT_OK; written++) {
        clt_tensor *logits = model_predict(s, model, tokens, past);
        past += clt_size_of(tokens);
        if (history)
            clt_assign(s, clt_select(s, history, 0, written), logits);
        tokens = choose(s, generator, logits);
        clt_eval(s, tokens); /* so that the device works while the host clears */
        clt_clear_except(s, 2, (clt_tensor *[]){tokens, history});
        ended = print_tokens(s, generator, tokens) == model->end_token;
        if (!written)
            prompted = take_reading(s);
    }
    struct reading end = take_reading(s);
    puts("");
    fflush(stdout);

    if (history)
        clt_save(s, options->logits_path, clt_slice(s, history, 0, 0, written, 1));
    if (written && clt_error(s) == CLT_OK) {
        report("prompt", clt_size_of(prompt), start, prompted);
        report("generation", written - 1, prompted, end);
        if (!ended && written < options->tokens)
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
    clt_tensor *prompt = generator.tokenizer ? encode_prompt(s, &generator) : NULL;
    for (int64_t i = 0; i < options->samples && clt_error(s) == CLT_OK; i++)
        generate(s, &generator, prompt);

    clt_status status = clt_error(s);
    if (status != CLT_OK)
        fprintf(stderr, "gpt2: %s\n", clt_error_message(s));
    tokenizer_free(generator.tokenizer);
    model_free(&generator.model);
    clt_close(s);
    return status != CLT_OK;
}
