/* The options that every generator of text has. */
#include "options.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int64_t parse_whole(const struct options *options, const char *name, int64_t least)
{
    char *rest;
    errno = 0;
    int64_t number = strtoll(optarg, &rest, 10);
    if (!errno && rest != optarg && !*rest && number >= least)
        return number;
    fprintf(stderr, "%s: --%s takes a whole number from %" PRId64 " on, not \"%s\"\n", options->program, name,
            least, optarg);
    exit(EXIT_USAGE);
}

double parse_real(const struct options *options, const char *name)
{
    char *rest;
    double number = strtod(optarg, &rest);
    if (rest != optarg && !*rest && number >= 0 && isfinite((float)number))
        return number;
    fprintf(stderr, "%s: --%s takes a number from 0 on, not \"%s\"\n", options->program, name, optarg);
    exit(EXIT_USAGE);
}

void parse_common_option(struct options *options, int letter, const char *usage)
{
    switch (letter) {
    case 'n':
        options->tokens = parse_whole(options, "tokens", 0);
        break;
    case 'k':
        options->top_k = parse_whole(options, "top-k", 1);
        break;
    case 't':
        options->temperature = parse_real(options, "temperature");
        break;
    case 's':
        options->seed = parse_whole(options, "seed", 0);
        break;
    case 'E':
        options->eager = true;
        break;
    case 'I':
        options->ids = true;
        break;
    case 'L':
        options->logits_path = optarg;
        break;
    case 'h':
        exit(fputs(usage, stdout) < 0);
    default:
        exit(EXIT_USAGE);
    }
}
