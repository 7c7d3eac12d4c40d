/* cltensor check: runs each family of kernels in a process of its own, and reports on it. For one that fails,
 * it tries settings until it passes. */
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "../subject.h"
#include "families.h"

/* CLBlast can take a minute to compile on a CPU. */
#define STEP_SECONDS 120

/* Once retries have taken this long in all, no further one starts. */
#define RETRY_SECONDS 300

#define INDENT 4
#define MOST_TRIES (MOST_REMEDIES + 6)

static struct subject subject;
static double step_limit = STEP_SECONDS, retry_seconds;

struct attempt {
    const struct family *family;
    const char *remedy; /* or NULL */
};

/* ---- The child */

static void set_variable(const char *assignment, bool overwrite)
{
    char name[64];
    int length = (int)strcspn(assignment, "=");
    snprintf(name, sizeof name, "%.*s", length, assignment);
    const char *present = getenv(name);
    setenv(name, assignment + length + 1, overwrite || !present || !*present);
}

/* Where the library has worked round a fault, the results are right, but the report should tell. */
static void print_detours(void *user, const char *line)
{
    static const char *const signs[] = {"its trial wrong", "is refused", "not to be trusted",
                                        "doing without"};
    (void)user;
    for (int i = 0; i < COUNT_OF(signs); i++)
        if (strstr(line, signs[i]))
            puts(line);
}

/* The user's own settings stand, and a remedy overrides all. With no cache, the compiler is always tried. A
 * CPU would give most linear algebra to LAPACK. */
static void run_family(void *data)
{
    const struct attempt *attempt = data;
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (attempt->family->setting)
        set_variable(attempt->family->setting, true);
    set_variable("CLTENSOR_COMPILE=always", false);
    if (attempt->remedy)
        set_variable(attempt->remedy, true);

    begin_step("opening the device");
    clt_scope *s = clt_open((const char *[]){"cache_dir=", "shipped_cache=", "small_work=device",
                                             "lapack=none", "tf32=0", "default_float=f32", "log=1", NULL});
    clt_log_to(s, print_detours, NULL);
    require_success(s);
    forget_output(); /* the heading has what a driver says as it loads */
    for (int i = 0; i < MOST_CHECKS && attempt->family->checks[i]; i++) {
        attempt->family->checks[i](s);
        clt_clear(s);
        free_numbers();
    }
    begin_step("closing the device");
    clt_close(s);
}

/* ---- The parent */

static struct outcome attempt(const struct family *family, const char *remedy)
{
    struct attempt attempt = {family, remedy};
    return isolate(run_family, &attempt, sizeof attempt, (struct limits){step_limit, INFINITY});
}

/* What the environment has for the variable of an assignment, if that is not empty. */
static const char *present_value(const char *assignment)
{
    size_t length = strcspn(assignment, "=") + 1;
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, assignment, length) == 0 && (*entry)[length])
            return *entry;
    return NULL;
}

struct remedies {
    int count;
    const char *at[MOST_TRIES];
};

static void add_remedy(struct remedies *remedies, const struct family *family, const char *remedy)
{
    if (!remedy || (family->setting && strcmp(remedy, family->setting) == 0) ||
        (present_value(remedy) && strcmp(remedy, present_value(remedy)) == 0))
        return;
    remedies->at[remedies->count++] = remedy;
}

/* Those that cost the least speed come first. */
static struct remedies remedies_for(const struct family *family)
{
    struct remedies remedies = {0};
    add_remedy(&remedies, family, subject.is_tuned ? "CLTENSOR_TUNING_DIR=" : NULL);
    for (int i = 0; i < MOST_REMEDIES; i++)
        add_remedy(&remedies, family, family->remedies[i]);
    add_remedy(&remedies, family, "CLTENSOR_PORTABLE=1");
    add_remedy(&remedies, family, "CLTENSOR_FUSION=0");
    add_remedy(&remedies, family, "CLTENSOR_COMPILE=never");
    add_remedy(&remedies, family, subject.gpu_schedule ? "CLTENSOR_SCHEDULE=cpu" : "CLTENSOR_SCHEDULE=gpu");
    return remedies;
}

static bool passes_with(const struct family *family, const char *remedy)
{
    struct outcome outcome = attempt(family, remedy);
    retry_seconds += outcome.seconds;
    return outcome.ending == ENDING_PASSED;
}

/* A fault that comes and goes would seem to yield to any setting. So the failure must also recur. */
static void seek_remedy(const struct family *family)
{
    struct remedies remedies = remedies_for(family);
    int tried = 0;
    for (; tried < remedies.count && retry_seconds < RETRY_SECONDS; tried++) {
        if (!passes_with(family, remedies.at[tried]))
            continue;
        if (passes_with(family, NULL))
            printf("%*sit passed when it ran again, so the fault comes and goes\n", INDENT, "");
        else
            printf("%*savoided by %s\n", INDENT, "", remedies.at[tried]);
        return;
    }
    printf("%*s%s", INDENT, "", tried ? "not avoided by" : "");
    for (int i = 0; i < tried; i++)
        printf(" %s", remedies.at[i]);
    if (tried < remedies.count)
        printf("%sthe time for retries is over: `cltensor check %s` tries all settings", tried ? "; " : "",
               family->name);
    putchar('\n');
}

static void print_outcome(const struct outcome *outcome)
{
    printf("%-8s%6.1f s\n", ending_name(outcome->ending), outcome->seconds);
    if (outcome->ending > ENDING_SKIPPED)
        printf("%*sin %s: ", INDENT, "", outcome->step);
    if (outcome->ending != ENDING_PASSED) {
        printf("%*s", outcome->ending == ENDING_SKIPPED ? INDENT : 0, "");
        print_indented(outcome->detail, INDENT);
    }
    if (*outcome->output) {
        printf("%*s", INDENT, "");
        print_indented(outcome->output, INDENT);
    }
    fflush(stdout);
}

static enum ending check_family(const struct family *family)
{
    printf("%-16s", family->name);
    fflush(stdout);
    const char *own = family->setting ? present_value(family->setting) : NULL;
    struct outcome outcome = {.ending = ENDING_SKIPPED};
    if (own && strcmp(own, family->setting) != 0 && strcmp(strchr(own, '='), "=auto") != 0)
        snprintf(outcome.detail, sizeof outcome.detail, "%.100s rules it out", own);
    else
        outcome = attempt(family, NULL);
    print_outcome(&outcome);
    if (outcome.ending > ENDING_SKIPPED)
        seek_remedy(family);
    return outcome.ending;
}

/* Returns whether the device opens. */
static bool print_heading(void)
{
    struct utsname system = {0};
    uname(&system);
    printf("cltensor %s on %s %s %s\n", clt_version(), system.sysname, system.release, system.machine);
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, "CLTENSOR_", strlen("CLTENSOR_")) == 0)
            print_indented(*entry, 0);

    struct outcome outcome = find_subject(&subject, fmax(step_limit, STEP_SECONDS));
    if (outcome.ending != ENDING_PASSED) {
        printf("%-16s", "device");
        print_outcome(&outcome);
        return false;
    }
    fputs("Device ", stdout);
    print_indented(outcome.output, 0);
    fputs("   tuning    ", stdout);
    if (subject.is_tuned)
        print_tuning(&subject.tuning);
    else if (subject.flaw.status != CLT_OK)
        printf("its file is ignored: %s\n", subject.flaw.message);
    else
        puts("none");
    putchar('\n');
    return true;
}

static bool is_named(const struct family *family, int count, char **names)
{
    for (int i = 0; i < count; i++)
        if (strcmp(names[i], family->name) == 0)
            return true;
    return false;
}

int run_check(int count, char **arguments)
{
    if (count && strcmp(arguments[0], "--limit") == 0) {
        char *rest = "";
        step_limit = count > 1 ? strtod(arguments[1], &rest) : 0;
        if (*rest || !(step_limit > 0))
            return complain(EXIT_USAGE, "--limit takes the seconds that one step may take");
        count -= 2;
        arguments += 2;
    }
    for (int i = 0; i < count; i++) {
        const struct family *family = families;
        while (family < families + family_count && !is_named(family, 1, &arguments[i]))
            family++;
        if (family == families + family_count)
            return complain(EXIT_USAGE, "there is no family \"%s\"; cltensor(1) lists them", arguments[i]);
    }

    double start = seconds();
    if (!print_heading())
        return complain(EXIT_FAILURE, "the device does not open; `cltensor devices` says more");
    int passed = 0, skipped = 0, failed = 0;
    for (const struct family *family = families; family < families + family_count; family++) {
        if (count && !is_named(family, count, arguments))
            continue;
        enum ending ending = check_family(family);
        ++*(ending == ENDING_PASSED ? &passed : ending == ENDING_SKIPPED ? &skipped : &failed);
    }
    printf("\n%d passed, %d skipped and %d failed, in %.0f s.\n", passed, skipped, failed, seconds() - start);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
