/* Times contenders. Each is a context that has read its parameters from a file, as any program would. */
#include "contest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/output.h"

/* Turns end once there are enough and the noise is below QUIET, or else when patience runs out. */
#define ENOUGH_TURNS 9
#define QUIET 0.015

/* A challenger that takes this many times as long as the holder, whatever the noise, needs no more than
 * KEPT_TIMES turns. */
#define HOPELESS 2

#define STEP_SECONDS 60

void start_contest(struct contest *contest, const struct subject *subject, const struct tuning *holder)
{
    *contest = (struct contest){.subject = subject, .count = CHALLENGERS};
    contest->contenders[HOLDER].tuning = contest->contenders[TWIN].tuning = *holder;
}

struct contender *add_contender(struct contest *contest, const struct tuning *tuning)
{
    contest->contenders[contest->count].tuning = *tuning;
    return &contest->contenders[contest->count++];
}

struct heat heat_of(const struct contest *contest, int challenger, enum workload_id id)
{
    const struct contender *all = contest->contenders;
    return (struct heat){all[HOLDER].times[id], all[TWIN].times[id], all[challenger].times[id]};
}

static bool takes_part(const struct contest *contest, int contender)
{
    return contest->contenders[contender].failure.ending == ENDING_PASSED;
}

double score_of(const struct contest *contest, int challenger)
{
    struct heat heats[WORKLOAD_COUNT];
    int count = 0;
    for (enum workload_id id = 0; id < WORKLOAD_COUNT; id++)
        if (contest->contenders[HOLDER].times[id].count)
            heats[count++] = heat_of(contest, challenger, id);
    return takes_part(contest, challenger) ? sure_speedup(count, heats) : 0;
}

bool save_tuning(const char *path, const struct subject *subject, const struct tuning *tuning,
                 struct error *error)
{
    struct tuning_owner owner = owner_of(subject);
    struct text text = {0};
    struct output output = {0};
    clt__write_tuning(&text, &owner, tuning);
    bool saved = (!text.failed || clt__out_of_host_memory(error)) &&
                 clt__output_begin(&output, path, error) &&
                 clt__output_write(&output, text.data, text.length, error) &&
                 clt__output_flush(&output, error) && clt__output_commit(&output, error);
    clt__output_end(&output);
    clt__text_free(&text);
    return saved;
}

/* With no disk cache, which the losers' kernels would only fill. */
static clt_scope *open_contender(const struct contest *contest, const struct tuning *tuning)
{
    const char *temporary = getenv("TMPDIR");
    char setting[PATH_MAX], *folder = setting + strlen("tuning_dir=");
    snprintf(setting, sizeof setting, "tuning_dir=%s/cltensor-XXXXXX",
             temporary && *temporary == '/' ? temporary : "/tmp");
    clt_device_count(); /* a driver that crashes as it loads then leaves no file */
    if (!mkdtemp(folder))
        give_up(ENDING_ERROR, "cannot make %s: %m", folder);

    struct tuning_owner owner = owner_of(contest->subject);
    struct tuning_path path = clt__tuning_path(folder, &owner);
    struct error error = {0};
    const char *settings[] = {setting,          "cache_dir=", "compile=always", "fusion=1", "tf32=0",
                              contest->setting, NULL};
    clt_scope *s = save_tuning(path.text, contest->subject, tuning, &error) ? clt_open(settings) : NULL;
    unlink(path.text);
    rmdir(folder);
    if (!s)
        give_up(ENDING_ERROR, "%s: %s", path.text, error.message);
    require_success(s);
    return s;
}

static bool wants_turns(const struct contest *contest, int contender, enum workload_id id)
{
    struct heat heat = heat_of(contest, contender, id);
    return takes_part(contest, contender) && (heat.challenger.count < KEPT_TIMES || contender < CHALLENGERS ||
                                              speedup_of(&heat) * (1 + noise_of(&heat)) > 1.0 / HOPELESS);
}

static bool is_quiet(const struct contest *contest, enum workload_id id)
{
    for (int i = CHALLENGERS; i < contest->count; i++) {
        struct heat heat = heat_of(contest, i, id);
        if (wants_turns(contest, i, id) && noise_of(&heat) > QUIET)
            return false;
    }
    return true;
}

static void take_turns(struct contest *contest, const struct runner *runners, enum workload_id id)
{
    contest->running = HOLDER;
    int runs = runs_per_sample(&runners[HOLDER]);
    double end = seconds() + contest->patience;
    for (int turn = 0;
         turn < KEPT_TIMES || (seconds() < end && (turn < ENOUGH_TURNS || !is_quiet(contest, id))); turn++) {
        /* The order changes, so that none always runs after the same other. */
        for (int place = 0; place < contest->count; place++) {
            int i = (turn / 2 + (turn % 2 ? contest->count - place : place)) % contest->count;
            if (!wants_turns(contest, i, id))
                continue;
            contest->running = i;
            begin_step("%s", workload_name(id));
            add_time(&contest->contenders[i].times[id], time_runs(&runners[i], runs));
        }
    }
}

static void run_workload(struct contest *contest, clt_scope *const *scopes, enum workload_id id)
{
    struct workload workload;
    struct runner runners[COUNT_OF(contest->contenders)] = {{0}};
    if (!prepare_workload(&workload, id, clt_device_of(scopes[HOLDER])))
        return;
    for (int i = 0; i < contest->count; i++) {
        contest->contenders[i].times[id] = (struct times){0};
        contest->running = i;
        begin_step("%s", workload_name(id));
        if (scopes[i])
            runners[i] = start_runner(&workload, scopes[i]);
    }
    take_turns(contest, runners, id);
    for (int i = 0; i < contest->count; i++)
        stop_runner(&runners[i]);
    free_workload(&workload);
}

static void run_contest(void *data)
{
    struct contest *contest = data;
    clt_scope *scopes[COUNT_OF(contest->contenders)] = {NULL};
    begin_step("opening the device");
    for (int i = 0; i < contest->count; i++)
        scopes[i] = takes_part(contest, i) ? open_contender(contest, &contest->contenders[i].tuning) : NULL;
    for (enum workload_id id = 0; id < WORKLOAD_COUNT; id++)
        if (contest->workloads >> id & 1)
            run_workload(contest, scopes, id);
    contest->running = HOLDER;
    for (int i = 0; i < contest->count; i++)
        clt_close(scopes[i]);
}

struct outcome hold_contest(struct contest *contest, double deadline)
{
    for (;;) {
        contest->running = HOLDER;
        struct outcome outcome = isolate(run_contest, contest, sizeof *contest,
                                         (struct limits){STEP_SECONDS, deadline - seconds()});
        if (outcome.ending == ENDING_PASSED || contest->running < CHALLENGERS || seconds() >= deadline)
            return outcome;
        contest->contenders[contest->running].failure = outcome;
    }
}
