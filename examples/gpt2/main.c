/* Text generation with GPT-2: the command line. */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "folder.h"
#include "generate.h"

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
    "      --eager          record and plan each token anew, instead of replaying one step\n"
    "      --ids            print the tokens' numbers instead of their text\n"
    "      --logits FILE    save the last sample's logits as .npy, one row for each token written\n"
    "  -h, --help           print this\n";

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
    case 'E':
        options->eager = true;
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
                                          {"eager", no_argument, NULL, 'E'},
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
