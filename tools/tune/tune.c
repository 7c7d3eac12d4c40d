/* cltensor tune: finds the parameters that suit a device, and saves them.
 *
 * The search starts from the device's present file, and changes one parameter at a time. Then a final, in a
 * new process, sets each group's winners against the library's own values. Only a group that wins there is
 * saved. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "contest.h"
#include "groups.h"

/* Of the five minutes that are promised. The rest is for a child that has to be stopped. */
#define TOTAL_SECONDS 290

/* Of a group's time, the part after which its search must leave the rest to the final. */
#define SEARCH_SHARE 0.7

/* A workload's turns in one contest may take this part of the time that the search has left. */
#define PATIENCE_SHARE 0.03
#define MOST_PATIENCE 4

static struct subject subject;
static struct contest contest;
static bool wanted[TUNABLE_COUNT];
static double start;
static bool has_run_out; /* of time, in some contest */
static int status = EXIT_SUCCESS;

static int count_wanted(const struct group *group)
{
    int count = 0;
    for (enum tunable_id id = group->first; id <= group->last; id++)
        count += wanted[id];
    return count;
}

static bool differ(const struct group *group, const struct tuning *a, const struct tuning *b)
{
    for (enum tunable_id id = group->first; id <= group->last; id++)
        if (tuned(a, id) != tuned(b, id))
            return true;
    return false;
}

static void begin_line(const char *name)
{
    int elapsed = (int)(seconds() - start);
    printf("%2d:%02d  %-21s", elapsed / 60, elapsed % 60, name);
    fflush(stdout);
}

static void print_failure(const char *who, const struct outcome *failure)
{
    printf("       %s: %s in \"%s\": ", who, ending_name(failure->ending), failure->step);
    print_indented(failure->detail, 9);
}

/* Ends the line, unless it returns true. */
static bool hold(const struct group *group, unsigned workloads, double deadline)
{
    contest.setting = group->setting;
    contest.workloads = workloads;
    contest.patience = fmin(MOST_PATIENCE, PATIENCE_SHARE * (deadline - seconds()));
    struct outcome outcome = hold_contest(&contest, deadline);
    if (outcome.ending == ENDING_PASSED)
        return true;
    if (seconds() >= deadline) {
        puts(" out of time");
        has_run_out = true;
    } else {
        puts(" not tuned");
        print_failure("the present parameters", &outcome);
        status = EXIT_FAILURE;
    }
    return false;
}

static double mean_speedup(int challenger)
{
    double product = 1;
    for (enum workload_id id = 0; id < WORKLOAD_COUNT; id++) {
        struct heat heat = heat_of(&contest, challenger, id);
        product *= heat.challenger.count ? speedup_of(&heat) : 1;
    }
    return pow(product, 1.0 / __builtin_popcount(contest.workloads));
}

/* The fastest of the challengers that surely win, or else the holder. */
static int best_of_contest(void)
{
    int best = HOLDER;
    for (int i = CHALLENGERS; i < contest.count; i++)
        if (score_of(&contest, i) > 1 && (best == HOLDER || mean_speedup(i) > mean_speedup(best)))
            best = i;
    return best;
}

static struct choice_text choice_of(int contender, enum tunable_id id)
{
    return clt__choice_text(id, tuned(&contest.contenders[contender].tuning, id));
}

static void add_choice(const struct tuning *tuning, enum tunable_id id, int value)
{
    struct tuning changed = *tuning;
    changed.values[id] = value;
    if (tuned(&changed, id) != tuned(tuning, id) && clt__choice_fits(id, value, &subject.device))
        add_contender(&contest, &changed);
}

/* Returns whether it has changed. */
static bool tune_parameter(const struct group *group, enum tunable_id id, struct tuning *tuning,
                           double deadline)
{
    start_contest(&contest, &subject, tuning);
    if (!clt__tunables[id].own)
        add_choice(tuning, id, 0);
    for (const int *choice = clt__tunables[id].choices; *choice; choice++)
        add_choice(tuning, id, *choice);
    begin_line(clt__tunables[id].name);
    if (!hold(group, affected[id], deadline))
        return false;

    int winner = best_of_contest();
    printf(" from %s:", choice_of(HOLDER, id).text);
    for (int i = CHALLENGERS; i < contest.count; i++)
        if (score_of(&contest, i) > 0)
            printf("  %s %.2fx", choice_of(i, id).text, mean_speedup(i));
    printf("  -> %s\n", choice_of(winner, id).text);
    for (int i = CHALLENGERS; i < contest.count; i++)
        if (score_of(&contest, i) == 0)
            print_failure(choice_of(i, id).text, &contest.contenders[i].failure);
    *tuning = contest.contenders[winner].tuning;
    return winner != HOLDER;
}

/* A change can make an earlier choice poor, so those before the last change get a second contest. */
static void search(const struct group *group, struct tuning *tuning, double deadline)
{
    enum tunable_id last_change = group->first;
    for (enum tunable_id id = group->first; id <= group->last; id++)
        if (wanted[id] && tune_parameter(group, id, tuning, deadline))
            last_change = id;
    for (enum tunable_id id = group->first; id < last_change && seconds() < deadline; id++)
        if (wanted[id])
            tune_parameter(group, id, tuning, deadline);
}

static void print_final(void)
{
    if (score_of(&contest, CHALLENGERS) == 0) {
        putchar('\n');
        print_failure("the winners", &contest.contenders[CHALLENGERS].failure);
        return;
    }
    printf(" speed against the library's own values\n%44s%s   noise\n", "winners",
           contest.count > CHALLENGERS + 1 ? "  before" : "");
    for (enum workload_id id = 0; id < WORKLOAD_COUNT; id++) {
        struct heat heat = heat_of(&contest, CHALLENGERS, id);
        if (!heat.challenger.count)
            continue;
        printf("       %-29s", workload_name(id));
        for (int i = CHALLENGERS; i < contest.count; i++) {
            struct heat other = heat_of(&contest, i, id);
            printf("%7.2fx", score_of(&contest, i) > 0 ? speedup_of(&other) : 0);
        }
        printf("%7.0f%%\n", 100 * noise_of(&heat));
    }
}

/* Returns whether a search from the library's own values is still worth making: this one started elsewhere,
 * and has ended at a local best that does not beat them. */
static bool tune_group(const struct group *group, struct tuning *tuning, double deadline)
{
    struct tuning found = *tuning, own = *tuning;
    unsigned workloads = 0;
    for (enum tunable_id id = group->first; id <= group->last; id++) {
        own.values[id] = wanted[id] ? 0 : own.values[id];
        workloads |= wanted[id] ? affected[id] : 0;
    }
    printf("\n%s\n", group->title);
    search(group, &found, deadline - (1 - SEARCH_SHARE) * (deadline - seconds()));
    if (!differ(group, &found, &own) && !differ(group, tuning, &own))
        return false;

    start_contest(&contest, &subject, &own);
    add_contender(&contest, &found);
    if (differ(group, tuning, &own) && differ(group, tuning, &found))
        add_contender(&contest, tuning);
    begin_line("final");
    /* The search is lost without its final, so that may take the time of later groups. */
    if (!hold(group, workloads, start + TOTAL_SECONDS))
        return false;
    print_final();
    int best = best_of_contest();
    for (enum workload_id id = 0; id < WORKLOAD_COUNT && best != HOLDER; id++) {
        struct heat heat = heat_of(&contest, best, id);
        if (heat.challenger.count && is_too_noisy(&heat)) {
            puts("       The machine is too busy to be sure of that.");
            best = HOLDER;
        }
    }
    bool is_own = !differ(group, &contest.contenders[best].tuning, &own);
    printf("       The %s are kept.\n", is_own                ? "library's own values"
                                        : best == CHALLENGERS ? "winners"
                                                              : "values from before");
    bool has_strayed = is_own && differ(group, tuning, &own) && differ(group, &found, &own);
    *tuning = contest.contenders[best].tuning;
    return has_strayed && count_wanted(group) > 1;
}

/* Makes the folders above the file, so that a run does not fail only at its end. */
static bool can_save(struct tuning_path path)
{
    *strrchr(path.text, '/') = '\0';
    return clt__make_directories(path.text) && access(path.text, W_OK | X_OK) == 0;
}

static int take_names(int count, char **arguments)
{
    for (enum tunable_id id = 0; id < TUNABLE_COUNT; id++)
        wanted[id] = !count;
    for (int i = 0; i < count; i++) {
        enum tunable_id id = 0;
        while (id < TUNABLE_COUNT && strcmp(arguments[i], clt__tunables[id].name) != 0)
            id++;
        if (id == TUNABLE_COUNT)
            return complain(EXIT_USAGE, "there is no parameter \"%s\"; cltensor(1) lists them", arguments[i]);
        wanted[id] = true;
    }
    return EXIT_SUCCESS;
}

/* Leaves out what the device or its schedule lacks, and returns the weight of the rest. */
static int narrow_wanted(void)
{
    int weight = 0;
    for (const struct group *group = groups; group < groups + GROUP_COUNT; group++) {
        for (enum tunable_id id = group->first; id <= group->last; id++)
            wanted[id] &= (subject.gpu_schedule ? group->on_gpu : group->on_cpu) &&
                          clt__choice_fits(id, clt__tunables[id].choices[0], &subject.device);
        weight += count_wanted(group) ? group->weight : 0;
    }
    return weight;
}

static int save(const struct tuning *tuning)
{
    struct error error = {0};
    if (!save_tuning(subject.path.text, &subject, tuning, &error))
        return complain(EXIT_FAILURE, "%s: %s", subject.path.text, error.message);
    printf("\nSaved %s, after %.0f s: ", subject.path.text, seconds() - start);
    print_tuning(tuning);
    if (has_run_out)
        puts("To give the parameters that ran out of time five minutes of their own, name them.");
    return status == EXIT_SUCCESS ? status
                                  : complain(status, "some kernels fail; `cltensor check` says more");
}

int run_tune(int count, char **arguments)
{
    if (take_names(count, arguments) != EXIT_SUCCESS)
        return EXIT_USAGE;
    start = seconds();
    struct outcome outcome = find_subject(&subject, TOTAL_SECONDS / 4.0);
    if (outcome.ending != ENDING_PASSED)
        return complain(EXIT_FAILURE, "%s: %s", outcome.step, outcome.detail);
    if (!*subject.path.text)
        return complain(EXIT_FAILURE, "tuning is off: CLTENSOR_TUNING_DIR is empty, or HOME is not set");
    int weight = narrow_wanted();
    if (!weight)
        return complain(EXIT_USAGE, "none of those parameters applies to %s", subject.name);
    if (!can_save(subject.path))
        return complain(EXIT_FAILURE, "cannot write %s: %m", subject.path.text);

    fputs("Tuning ", stdout);
    print_escaped(stdout, subject.name);
    puts(", for at most five minutes. Other work on the machine blurs the timings.");
    if (subject.flaw.status != CLT_OK)
        printf("Its present file is ignored: %s.\n", subject.flaw.message);
    struct tuning tuning = subject.tuning;
    for (const struct group *group = groups; group < groups + GROUP_COUNT; group++) {
        if (!count_wanted(group))
            continue;
        double begun = seconds(), share = (start + TOTAL_SECONDS - begun) * group->weight / weight;
        if (tune_group(group, &tuning, begun + share) && seconds() < begun + share / 2)
            tune_group(group, &tuning, begun + share);
        weight -= group->weight;
    }
    return save(&tuning);
}
