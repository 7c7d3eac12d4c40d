/* A chat with a model of the Llama family: the command line, and the turns in the format ChatML. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "language/folder.h"
#include "language/generate.h"
#include "model.h"

#define TURN_START "<|im_start|>"
#define TURN_END "<|im_end|>"

static const char usage[] =
    "usage: llama [OPTION...] FOLDER [MESSAGE]\n"
    "Answers MESSAGE, or else each line of the input, with the model whose config.json, model.safetensors\n"
    "and tokenizer.json are in FOLDER.\n"
    "\n"
    "      --int8           quantize the weights as they load\n"
    "      --f32            compute in single precision, instead of bf16\n"
    "      --system TEXT    the instructions that open the chat (SmolLM2's own)\n"
    "      --context N      keep room for at most N tokens in all (8192)\n"
    "  -n, --tokens N       write at most N tokens for each answer (512)\n" COMMON_USAGE;

struct chat {
    struct generator generator;
    const char *system;
    clt_tensor *text; /* so far, or NULL */
    int64_t cached;
};

static clt_tensor *append(clt_scope *s, const struct chat *chat, clt_tensor *text, const char *more)
{
    clt_tensor *tokens = tokenizer_encode(s, chat->generator.tokenizer, more);
    return text ? clt_concat(s, 2, (clt_tensor *[]){text, tokens}, 0) : tokens;
}

static clt_tensor *append_turn(clt_scope *s, const struct chat *chat, clt_tensor *text, const char *role,
                               const char *message)
{
    size_t size = strlen(role) + strlen(message) + sizeof TURN_START "\n" TURN_END "\n";
    char *turn = allocate(s, size, 1);
    if (turn) {
        snprintf(turn, size, TURN_START "%s\n%s" TURN_END "\n", role, message);
        text = append(s, chat, text, turn);
    }
    free(turn);
    return text;
}

/* The cache keeps the earlier turns, so only the new tokens pass through the model. */
static void answer(clt_scope *s, struct chat *chat, const char *message)
{
    clt_tensor *text = chat->text ? chat->text : append_turn(s, chat, NULL, "system", chat->system);
    text = append(s, chat, append_turn(s, chat, text, "user", message), TURN_START "assistant\n");
    text = generate(s, &chat->generator,
                    (struct prompt){text, .cached = chat->cached, .is_shown = chat->generator.options.ids});
    if (chat->generator.options.tokens)
        chat->cached = clt_size_of(text) - 1;
    bool has_ended = clt_item(s, clt_select(s, text, 0, -1)) == (double)chat->generator.model->end_token;
    chat->text = append(s, chat, text, has_ended ? "\n" : TURN_END "\n");
    clt_clear_except(s, 1, &chat->text);
}

static void converse(clt_scope *s, struct chat *chat)
{
    char *line = NULL;
    for (size_t room = 0; clt_error(s) == CLT_OK;) {
        if (isatty(STDIN_FILENO))
            fputs("> ", stderr);
        if (getline(&line, &room, stdin) < 0)
            break;
        line[strcspn(line, "\n")] = 0;
        answer(s, chat, line);
    }
    free(line);
}

static struct llama_options parse_options(int argc, char **argv, struct chat *chat)
{
    static const struct option names[] = {{"int8", no_argument, NULL, 'Q'},
                                          {"f32", no_argument, NULL, 'F'},
                                          {"system", required_argument, NULL, 'S'},
                                          {"context", required_argument, NULL, 'C'},
                                          COMMON_NAMES,
                                          {0}};
    struct llama_options options = {.dtype = CLT_BF16, .longest_context = 8192};
    for (int letter; (letter = getopt_long(argc, argv, COMMON_LETTERS, names, NULL)) != -1;) {
        if (letter == 'Q')
            options.int8 = true;
        else if (letter == 'F')
            options.dtype = CLT_F32;
        else if (letter == 'S')
            chat->system = optarg;
        else if (letter == 'C')
            options.longest_context = parse_whole(&chat->generator.options, "context", 1);
        else
            parse_common_option(&chat->generator.options, letter, usage);
    }
    if (argc - optind != 1 && argc - optind != 2) {
        fputs(usage, stderr);
        exit(EXIT_USAGE);
    }
    return options;
}

int main(int argc, char **argv)
{
    struct llama llama;
    struct chat chat = {.generator = {.options = {"llama", .tokens = 512, .top_k = 1, .temperature = 1},
                                      .model = &llama.model},
                        .system = "You are a helpful AI assistant named SmolLM, trained by Hugging Face"};
    struct llama_options options = parse_options(argc, argv, &chat);
    const char *folder = argv[optind], *message = argv[optind + 1];

    clt_scope *s = clt_open(NULL), *turns = clt_nest(s);
    llama_load(s, &llama, folder, options);
    chat.generator.tokenizer = tokenizer_load(s, folder);
    if (chat.generator.tokenizer && clt_size_of(append(turns, &chat, NULL, TURN_START)) != 1)
        fail(s, CLT_UNSUPPORTED_ERROR, "%s/tokenizer.json has no " TURN_START " to open a turn with", folder);
    if (clt_error(s) == CLT_OK && message)
        answer(turns, &chat, message);
    else
        converse(turns, &chat);

    clt_status status = clt_error(s);
    if (status != CLT_OK)
        fprintf(stderr, "llama: %s\n", clt_error_message(s));
    tokenizer_free(chat.generator.tokenizer);
    llama_free(&llama);
    clt_close(turns);
    clt_close(s);
    return status != CLT_OK;
}
