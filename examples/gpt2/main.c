/* Text generation with GPT-2: the command line. */
#include <stdlib.h>

#include "language/folder.h"
#include "language/generate.h"
#include "model.h"

static const char usage[] =
    "usage: gpt2 [OPTION...] FOLDER PROMPT\n"
    "Continues PROMPT with the model whose config.json, model.safetensors and tokenizer.json are in FOLDER.\n"
    "\n"
    "      --f16            compute in half precision\n"
    "      --samples N      continue the prompt N times (1)\n"
    "  -n, --tokens N       write at most N tokens (64)\n" COMMON_USAGE;

static clt_tensor *encode_prompt(clt_scope *s, const struct generator *generator, const char *text)
{
    clt_tensor *prompt = tokenizer_encode(s, generator->tokenizer, text);
    if (clt_size_of(prompt))
        return prompt;
    if (generator->model->end_token < 0)
        fail(s, CLT_VALUE_ERROR, "the prompt is empty, and the model has no token that starts a text");
    return clt_from_host(s, CLT_I64, CLT_DIMS(1), &generator->model->end_token);
}

int main(int argc, char **argv)
{
    static const struct option names[] = {
        {"samples", required_argument, NULL, 'S'}, {"f16", no_argument, NULL, 'F'}, COMMON_NAMES, {0}};
    struct gpt2 gpt2;
    struct generator generator = {.options = {"gpt2", .tokens = 64, .top_k = 1, .temperature = 1},
                                  .model = &gpt2.model};
    clt_dtype dtype = CLT_F32;
    int64_t samples = 1;
    for (int letter; (letter = getopt_long(argc, argv, COMMON_LETTERS, names, NULL)) != -1;) {
        if (letter == 'S')
            samples = parse_whole(&generator.options, "samples", 1);
        else if (letter == 'F')
            dtype = CLT_F16;
        else
            parse_common_option(&generator.options, letter, usage);
    }
    if (argc - optind != 2) {
        fputs(usage, stderr);
        return EXIT_USAGE;
    }

    clt_scope *s = clt_open(NULL);
    gpt2_load(s, &gpt2, argv[optind], dtype, false);
    generator.tokenizer = tokenizer_load(s, argv[optind]);
    clt_tensor *prompt = generator.tokenizer ? encode_prompt(s, &generator, argv[optind + 1]) : NULL;
    for (int64_t i = 0; i < samples && clt_error(s) == CLT_OK; i++) {
        clt_scope *sample = clt_nest(s);
        generate(sample, &generator, (struct prompt){prompt, .is_shown = true});
        clt_close(sample);
    }

    clt_status status = clt_error(s);
    if (status != CLT_OK)
        fprintf(stderr, "gpt2: %s\n", clt_error_message(s));
    tokenizer_free(generator.tokenizer);
    gpt2_free(&gpt2);
    clt_close(s);
    return status != CLT_OK;
}
