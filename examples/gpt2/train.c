/* Fine-tuning GPT-2 on a text file. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "checkpoint.h"
#include "language/folder.h"
#include "language/options.h"
#include "language/tokenizer.h"

static const char usage[] =
    "usage: train [OPTION...] FOLDER TEXT\n"
    "Trains the GPT-2 in FOLDER on the file TEXT, from its start to its end and then again, with AdamW.\n"
    "\n"
    "  -n, --steps N       stop after step N (100)\n"
    "  -b, --batch N       the texts of a step (4)\n"
    "  -l, --length N      the tokens of each (64)\n"
    "      --lr RATE       the learning rate (3e-5)\n"
    "      --warmup N      raise it evenly over the first N steps (1)\n"
    "      --clip NORM     clip the gradients to this norm, unless it is 0 (1)\n"
    "      --dropout P     of the embeddings and the layers' results (0)\n"
    "      --bf16          compute in bfloat16, with master weights in f32\n"
    "  -o, --save FOLDER   save the model and the optimizer's state there at the end\n"
    "      --save-every N  and after every N steps\n"
    "      --resume        go on from the state that was saved in FOLDER\n"
    "      --eager         record and plan each step anew, instead of replaying the first\n"
    "  -h, --help          print this\n";

struct settings {
    const char *folder, *text, *output;
    int64_t steps, texts, length, warmup, save_every;
    double rate, clip, dropout;
    bool bf16, resumes, eager;
};

struct trainer {
    struct settings settings;
    struct gpt2 gpt2;
    clt_tensor *tokens; /* of the whole file */
    clt_tensor **gradients;
    clt_optimizer *optimizer;
};

/* ---- A step. What changes from one to the next follows from the optimizer's count, which is on the device.
 * So a replay needs nothing from the host, and a run that is resumed goes on exactly. */

static clt_tensor *compute_loss(clt_scope *s, const struct trainer *trainer, clt_tensor *step)
{
    const struct settings *settings = &trainer->settings;
    int64_t size = settings->texts * settings->length, batches = (clt_size_of(trainer->tokens) - 1) / size;
    clt_tensor *start = clt_multiply(s, clt_remainder(s, step, clt_int(s, batches)), clt_int(s, size));
    clt_tensor *text = clt_index(s, trainer->tokens, CLT_SUBSCRIPTS(CLT_WINDOW(start, size + 1)));
    clt_tensor *inputs = clt_slice(s, text, 0, 0, size, 1), *labels = clt_slice(s, text, 0, 1, size + 1, 1);
    struct batch batch = {clt_reshape(s, inputs, CLT_DIMS(settings->texts, settings->length)),
                          settings->dropout, step};
    return clt_cross_entropy(s, gpt2_logits(s, &trainer->gpt2, &batch), labels, NULL);
}

static clt_tensor *learning_rate(clt_scope *s, const struct settings *settings, clt_tensor *step)
{
    clt_tensor *risen = clt_minimum(s, clt_add(s, step, clt_int(s, 1)), clt_int(s, settings->warmup));
    return clt_multiply(s, risen, clt_float(s, settings->rate / (double)settings->warmup));
}

static clt_tensor *take_step(clt_scope *parent, const struct trainer *trainer)
{
    const struct gpt2 *gpt2 = &trainer->gpt2;
    clt_scope *s = clt_nest(parent);
    clt_tape *tape = clt_begin_tape(s, gpt2->parameter_count, gpt2->parameters);
    clt_tensor *loss =
        clt_keep(parent, compute_loss(s, trainer, clt_optimizer_state(s, trainer->optimizer, 0)));
    /* From here on only the tape holds the activations, and it frees each after its last use. */
    clt_clear(s);
    clt_eval(s, loss);
    clt_gradients(s, tape, loss, NULL, trainer->gradients);
    clt_optimizer_step(s, trainer->optimizer, gpt2->parameter_count, trainer->gradients,
                       learning_rate(s, &trainer->settings, clt_optimizer_state(s, trainer->optimizer, 0)));
    clt_close(s);
    return loss;
}

/* ---- The loop. It prints a step's loss once the next has been started, so the device never waits for it. */

struct report {
    int64_t step;
    float loss;
    clt_event *read; /* NULL once it is printed */
};

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void print_report(clt_scope *s, struct report *report, int64_t steps, double start)
{
    if (report->read && clt_event_wait(s, report->read) == CLT_OK) {
        printf("step %" PRId64 "/%" PRId64 "  loss %.6f  %.1f s\n", report->step, steps, report->loss,
               seconds_now() - start);
        fflush(stdout);
    }
    clt_event_release(report->read);
    report->read = NULL;
}

static void print_speed(clt_scope *s, const struct settings *settings, double first, double rest,
                        int64_t later_steps)
{
    fprintf(stderr, "first step: %.1f ms\n", 1e3 * first);
    if (later_steps > 0)
        fprintf(stderr, "later steps: %.2f ms each, %.0f tokens a second\n", 1e3 * rest / (double)later_steps,
                (double)(later_steps * settings->texts * settings->length) / rest);
    fprintf(stderr, "peak device memory: %.1f MiB\n", (double)clt_counter(s, CLT_DEVICE_PEAK) / (1 << 20));
}

static void train(clt_scope *parent, const struct trainer *trainer)
{
    const struct settings *settings = &trainer->settings;
    clt_scope *s = clt_nest(parent);
    double done = clt_item(s, clt_optimizer_state(s, trainer->optimizer, 0));
    int64_t first = clt_wait(s) == CLT_OK ? (int64_t)done + 1 : INT64_MAX;
    double start = seconds_now(), first_end = start;
    struct report reports[2] = {0};
    clt_graph *graph = NULL;
    clt_tensor *loss = NULL;
    for (int64_t step = first; step <= settings->steps && clt_error(s) == CLT_OK; step++) {
        if (graph) {
            clt_replay(s, graph);
        } else if (settings->eager) {
            clt_clear(s);
            loss = take_step(s, trainer);
        } else {
            clt_begin_capture(s);
            loss = take_step(s, trainer);
            graph = clt_end_capture(s, 1, &loss);
        }
        struct report *report = &reports[step % 2];
        report->step = step;
        report->read = clt_read_async(s, loss, &report->loss, sizeof report->loss);
        print_report(s, &reports[(step + 1) % 2], settings->steps, start);
        if (step == first && clt_wait(s) == CLT_OK)
            first_end = seconds_now();
        if (step == first || step == settings->steps)
            print_report(s, report, settings->steps, start);
        if (settings->output && step % settings->save_every == 0 && step < settings->steps)
            save_checkpoint(s, &trainer->gpt2, trainer->optimizer, settings->output);
    }
    for (int i = 0; i < 2; i++)
        print_report(s, &reports[i], settings->steps, start);
    if (clt_wait(s) == CLT_OK && first <= settings->steps)
        print_speed(s, settings, first_end - start, seconds_now() - first_end, settings->steps - first);
    clt_graph_release(graph);
    clt_close(s);
}

/* ---- Starting */

/* The contents and a final NUL, which the caller frees; or NULL. The file may be a pipe. */
static char *read_text(clt_scope *s, const char *path)
{
    FILE *file = fopen(path, "rb");
    char *text = NULL;
    size_t room = 0;
    ssize_t length = file ? getdelim(&text, &room, '\0', file) : -1;
    bool is_whole = length > 0 && text[length - 1];
    if (!file || ferror(file))
        fail(s, CLT_IO_ERROR, "%s: %s", path, strerror(errno));
    else if (!is_whole)
        fail(s, CLT_VALUE_ERROR, "%s is empty, or has a null character", path);
    if (file)
        fclose(file);
    if (is_whole)
        return text;
    free(text);
    return NULL;
}

static void load_tokens(clt_scope *s, struct trainer *trainer)
{
    const struct settings *settings = &trainer->settings;
    struct tokenizer *tokenizer = tokenizer_load(s, settings->folder);
    char *text = tokenizer ? read_text(s, settings->text) : NULL;
    trainer->tokens = text ? tokenizer_encode(s, tokenizer, text) : NULL;
    free(text);
    tokenizer_free(tokenizer);
    int64_t count = clt_size_of(trainer->tokens);
    if (settings->length > trainer->gpt2.model.context)
        fail(s, CLT_VALUE_ERROR, "--length is %" PRId64 ", but the model's context holds %" PRId64,
             settings->length, trainer->gpt2.model.context);
    else if ((count - 1) / settings->length < settings->texts)
        fail(s, CLT_VALUE_ERROR, "%s has %" PRId64 " tokens, too few for a batch of %" PRId64 " by %" PRId64,
             settings->text, count, settings->texts, settings->length);
}

static void parse_option(struct settings *settings, int letter)
{
    static const struct options program = {.program = "train"};
    switch (letter) {
    case 'n':
        settings->steps = parse_whole(&program, "steps", 0);
        break;
    case 'b':
        settings->texts = parse_whole(&program, "batch", 1);
        break;
    case 'l':
        settings->length = parse_whole(&program, "length", 1);
        break;
    case 'R':
        settings->rate = parse_real(&program, "lr");
        break;
    case 'W':
        settings->warmup = parse_whole(&program, "warmup", 1);
        break;
    case 'C':
        settings->clip = parse_real(&program, "clip");
        break;
    case 'D':
        settings->dropout = parse_real(&program, "dropout");
        break;
    case 'V':
        settings->save_every = parse_whole(&program, "save-every", 1);
        break;
    case 'o':
        settings->output = optarg;
        break;
    case 'B':
        settings->bf16 = true;
        break;
    case 'U':
        settings->resumes = true;
        break;
    case 'E':
        settings->eager = true;
        break;
    case 'h':
        exit(fputs(usage, stdout) < 0);
    default:
        exit(EXIT_USAGE);
    }
}

static struct settings parse_settings(int argc, char **argv)
{
    static const struct option names[] = {
        {"steps", required_argument, NULL, 'n'},   {"batch", required_argument, NULL, 'b'},
        {"length", required_argument, NULL, 'l'},  {"lr", required_argument, NULL, 'R'},
        {"warmup", required_argument, NULL, 'W'},  {"clip", required_argument, NULL, 'C'},
        {"dropout", required_argument, NULL, 'D'}, {"save-every", required_argument, NULL, 'V'},
        {"save", required_argument, NULL, 'o'},    {"bf16", no_argument, NULL, 'B'},
        {"resume", no_argument, NULL, 'U'},        {"eager", no_argument, NULL, 'E'},
        {"help", no_argument, NULL, 'h'},          {0}};
    struct settings settings = {.steps = 100,
                                .texts = 4,
                                .length = 64,
                                .warmup = 1,
                                .save_every = INT64_MAX,
                                .rate = 3e-5,
                                .clip = 1};
    for (int letter; (letter = getopt_long(argc, argv, "n:b:l:o:h", names, NULL)) != -1;)
        parse_option(&settings, letter);
    if (argc - optind != 2 || (settings.save_every != INT64_MAX && !settings.output)) {
        fputs(argc - optind != 2 ? usage : "train: --save-every needs --save\n", stderr);
        exit(EXIT_USAGE);
    }
    settings.folder = argv[optind];
    settings.text = argv[optind + 1];
    return settings;
}

int main(int argc, char **argv)
{
    struct trainer trainer = {.settings = parse_settings(argc, argv)};
    const struct settings *settings = &trainer.settings;
    struct gpt2 *gpt2 = &trainer.gpt2;

    clt_scope *s = clt_open(NULL);
    gpt2_load(s, gpt2, settings->folder, settings->bf16 ? CLT_BF16 : CLT_F32, true);
    load_tokens(s, &trainer);
    trainer.gradients = allocate(s, (size_t)gpt2->parameter_count, sizeof(clt_tensor *));
    trainer.optimizer = clt_adamw(s, gpt2->parameter_count, gpt2->parameters,
                                  &(clt_adamw_options){.max_grad_norm = settings->clip});
    restore_checkpoint(s, gpt2, trainer.optimizer, settings->folder, settings->resumes);
    /* A folder that cannot be written should show before the training, not after it. */
    if (settings->output)
        prepare_checkpoints(s, settings->folder, settings->output);
    train(s, &trainer);
    if (settings->output && clt_error(s) == CLT_OK)
        save_checkpoint(s, gpt2, trainer.optimizer, settings->output);

    clt_status status = clt_error(s);
    if (status != CLT_OK)
        fprintf(stderr, "train: %s\n", clt_error_message(s));
    clt_optimizer_release(trainer.optimizer);
    free(trainer.gradients);
    gpt2_free(gpt2);
    clt_close(s);
    return status != CLT_OK;
}
