/* The options that every generator of text has. */
#ifndef LANGUAGE_OPTIONS_H
#define LANGUAGE_OPTIONS_H

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>

#define EXIT_USAGE 2

struct options {
    const char *program, *logits_path;
    int64_t tokens, top_k, seed;
    double temperature;
    bool ids, eager;
};

#define COMMON_USAGE                                                                           \
    "  -k, --top-k K        draw each from the K likeliest (1, which is greedy)\n"             \
    "  -t, --temperature T  divide the logits by T before drawing (1)\n"                       \
    "  -s, --seed N         the seed of the draws (0)\n"                                       \
    "      --eager          record and plan each token anew, instead of replaying one step\n"  \
    "      --ids            print the tokens' numbers instead of their text\n"                 \
    "      --logits FILE    save the last text's logits as .npy, one row for each new token\n" \
    "  -h, --help           print this\n"

/* For getopt_long. */
#define COMMON_LETTERS "n:k:t:s:h"
#define COMMON_NAMES                                                                           \
    {"tokens", required_argument, NULL, 'n'}, {"top-k", required_argument, NULL, 'k'},         \
        {"temperature", required_argument, NULL, 't'}, {"seed", required_argument, NULL, 's'}, \
        {"eager", no_argument, NULL, 'E'}, {"ids", no_argument, NULL, 'I'},                    \
        {"logits", required_argument, NULL, 'L'},                                              \
    {                                                                                          \
        "help", no_argument, NULL, 'h'                                                         \
    }

/* These read `optarg`, and end the program if it is wrong. */
void parse_common_option(struct options *options, int letter, const char *usage);
int64_t parse_whole(const struct options *options, const char *name, int64_t least);
double parse_real(const struct options *options, const char *name);

#endif
