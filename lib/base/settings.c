/* Reads the settings. Nothing here depends on the locale. */
#include "base/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/text.h"

#define PREFIX "CLTENSOR_"
#define DIGITS "0123456789"
#define BLANKS " \t\r\n"
#define DEFAULT_CACHE_SIZE ((uint64_t)1 << 30)

enum setting {
    DEVICE,
    CACHE_DIR,
    CACHE_SIZE,
    SHIPPED_CACHE,
    TUNING_DIR,
    MEMORY_LIMIT,
    FUSION,
    SCHEDULE,
    COMPILE,
    SMALL_WORK,
    MATMUL,
    FFT,
    TF32,
    PORTABLE,
    LAPACK,
    DEFAULT_FLOAT,
    LOG,
    TRACE,
    SETTING_COUNT
};

static const struct {
    const char *name, *variable;
} names[SETTING_COUNT] = {
    [DEVICE] = {"device", "CLTENSOR_DEVICE"},
    [CACHE_DIR] = {"cache_dir", "CLTENSOR_CACHE_DIR"},
    [CACHE_SIZE] = {"cache_size", "CLTENSOR_CACHE_SIZE"},
    [SHIPPED_CACHE] = {"shipped_cache", "CLTENSOR_SHIPPED_CACHE"},
    [TUNING_DIR] = {"tuning_dir", "CLTENSOR_TUNING_DIR"},
    [MEMORY_LIMIT] = {"memory_limit", "CLTENSOR_MEMORY_LIMIT"},
    [FUSION] = {"fusion", "CLTENSOR_FUSION"},
    [SCHEDULE] = {"schedule", "CLTENSOR_SCHEDULE"},
    [COMPILE] = {"compile", "CLTENSOR_COMPILE"},
    [SMALL_WORK] = {"small_work", "CLTENSOR_SMALL_WORK"},
    [MATMUL] = {"matmul", "CLTENSOR_MATMUL"},
    [FFT] = {"fft", "CLTENSOR_FFT"},
    [TF32] = {"tf32", "CLTENSOR_TF32"},
    [PORTABLE] = {"portable", "CLTENSOR_PORTABLE"},
    [LAPACK] = {"lapack", "CLTENSOR_LAPACK"},
    [DEFAULT_FLOAT] = {"default_float", "CLTENSOR_DEFAULT_FLOAT"},
    [LOG] = {"log", "CLTENSOR_LOG"},
    [TRACE] = {"trace", "CLTENSOR_TRACE"},
};

/* A setting's text, and the name under which the user gave it. */
struct given {
    const char *name;
    const char *value; /* NULL if not given */
};

static bool is_default(struct given given)
{
    return !given.value || !*given.value;
}

static bool refuse_name(const char *entry, size_t length, struct error *error)
{
    char known[256];
    size_t used = 0;
    for (int i = 0; i < SETTING_COUNT; i++)
        used += (size_t)snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "", names[i].name);
    return clt__error(error, CLT_VALUE_ERROR, "there is no setting \"%.*s\"; the settings are %s",
                      length < 100 ? (int)length : 100, entry, known);
}

static bool take_entry(struct given *given, const char *entry, struct error *error)
{
    size_t length = strcspn(entry, "=");
    if (!entry[length])
        return clt__error(error, CLT_VALUE_ERROR, "the setting \"%.100s\" is not name=value", entry);
    for (int i = 0; i < SETTING_COUNT; i++) {
        if (strlen(names[i].name) == length && memcmp(names[i].name, entry, length) == 0) {
            given[i] = (struct given){names[i].name, entry + length + 1};
            return true;
        }
    }
    return refuse_name(entry, length, error);
}

/* A long name may have two slips, or lack its last word. */
static bool is_meant(const char *typed, const char *name, int slips)
{
    size_t length = strcspn(typed, "="), same = 0;
    while (name[same] && in_lower_case(typed[same]) == name[same])
        same++;
    return (same == length && name[same] == '_') ||
           ((slips < 2 || strlen(name) >= 8) && clt__count_slips(typed, length, name) <= slips);
}

/* The prefix is not ours alone: the Python package reads CLTENSOR_LIBRARY, and build scripts have their
 * CLTENSOR_ROOT and CLTENSOR_CFLAGS. So only a name that is close to a setting's counts as a mistake. */
static bool check_variable(const char *entry, struct error *error)
{
    if (strncmp(entry, PREFIX, strlen(PREFIX)) != 0)
        return true;
    size_t length = strcspn(entry, "=");
    for (int i = 0; i < SETTING_COUNT; i++)
        if (strlen(names[i].variable) == length && memcmp(names[i].variable, entry, length) == 0)
            return true;
    for (int slips = 0; slips <= 2; slips++)
        for (int i = 0; i < SETTING_COUNT; i++)
            if (is_meant(entry + strlen(PREFIX), names[i].name, slips))
                return clt__error(error, CLT_VALUE_ERROR,
                                  "the environment has %.*s, which is no setting; did you mean %s?",
                                  (int)length, entry, names[i].variable);
    return true;
}

static void refuse_value(struct given given, const char *expected, struct error *error)
{
    clt__error(error, CLT_VALUE_ERROR, "%s is \"%.100s\", but must be %s", given.name, given.value, expected);
}

static char *parse_text(struct given given, struct error *error)
{
    if (is_default(given))
        return NULL;
    char *copy = strdup(given.value);
    if (!copy)
        clt__out_of_host_memory(error);
    return copy;
}

static char *parse_directory(struct given given, struct error *error)
{
    if (given.value && *given.value == '~')
        refuse_value(given, "a path without \"~\", which only a shell expands", error);
    return parse_text(given, error);
}

/* A file of variables may leave blanks or a carriage return around a value. */
static bool is_word(struct given given, const char *word)
{
    const char *start = given.value + strspn(given.value, BLANKS);
    size_t length = strlen(word);
    return strncmp(start, word, length) == 0 && !start[length + strspn(start + length, BLANKS)];
}

/* A setting that takes one of a few words. The place of each is its value, and a place may have none. */
struct choices {
    const char *words[3];
    const char *expected; /* for the message */
};

static const struct choices flags = {{"0", "1"}, "0 or 1"};
static const struct choices levels = {{"0", "1", "2"}, "0, 1 or 2"};
static const struct choices floats = {{"f32", "f64"}, "f32 or f64"};
static const struct choices schedules = {{[SCHEDULE_GPU] = "gpu", [SCHEDULE_CPU] = "cpu"}, "gpu or cpu"};
static const struct choices compiles = {
    {[COMPILE_AUTO] = "auto", [COMPILE_ALWAYS] = "always", [COMPILE_NEVER] = "never"},
    "auto, always or never"};
static const struct choices places = {
    {[SMALL_WORK_AUTO] = "auto", [SMALL_WORK_DEVICE] = "device", [SMALL_WORK_HOST] = "host"},
    "auto, device or host"};
static const struct choices transforms = {
    {[FFT_AUTO] = "auto", [FFT_GENERIC] = "generic", [FFT_VKFFT] = "vkfft"}, "auto, generic or vkfft"};

static int parse_choice(struct given given, const struct choices *choices, int fallback, struct error *error)
{
    if (is_default(given))
        return fallback;
    for (int i = 0; i < COUNT_OF(choices->words); i++)
        if (choices->words[i] && is_word(given, choices->words[i]))
            return i;
    refuse_value(given, choices->expected, error);
    return fallback;
}

/* As in GNU's tools, K and KiB are 1,024 bytes, and KB is 1,000. Moves `at` past the unit, if there is one.
 */
static int64_t take_unit(const char **at)
{
    static const char prefixes[] = "kmgt";
    const char *prefix = **at ? strchr(prefixes, in_lower_case(**at)) : NULL;
    *at += prefix != NULL;
    bool binary = prefix && in_lower_case(**at) == 'i';
    *at += binary;
    bool spelt_out = in_lower_case(**at) == 'b';
    *at += spelt_out;

    int64_t unit = 1;
    for (const char *each = prefixes; prefix && each <= prefix; each++)
        unit *= spelt_out && !binary ? 1000 : 1024;
    return unit;
}

static uint64_t parse_bytes(struct given given, uint64_t fallback, struct error *error)
{
    if (is_default(given))
        return fallback;
    const char *whole = given.value + strspn(given.value, BLANKS);
    size_t whole_digits = strspn(whole, DIGITS);
    const char *fraction = whole + whole_digits + (whole[whole_digits] == '.');
    size_t fraction_digits = strspn(fraction, DIGITS);
    const char *rest = fraction + fraction_digits + strspn(fraction + fraction_digits, BLANKS);
    int64_t unit = take_unit(&rest);

    int64_t bytes = 0, part = 0;
    bool overflow = false;
    for (size_t i = 0; i < whole_digits; i++)
        overflow |= __builtin_mul_overflow(bytes, 10, &bytes) ||
                    __builtin_add_overflow(bytes, whole[i] - '0', &bytes);
    /* From the last digit on, rounding down at each step is rounding down once. */
    for (size_t i = fraction_digits; i-- > 0;)
        part = (part + (fraction[i] - '0') * unit) / 10;
    overflow |= __builtin_mul_overflow(bytes, unit, &bytes) || __builtin_add_overflow(bytes, part, &bytes);

    /* "0.8" and "1.5" lack their unit, and to round the first down would lift a limit. */
    bool splits_a_byte = strspn(fraction, "0") < fraction_digits && (unit == 1 || (!bytes && !overflow));
    if (whole_digits + fraction_digits == 0 || rest[strspn(rest, BLANKS)] || splits_a_byte)
        refuse_value(given, "a whole number of bytes, or a size such as 512M, 1.5GiB or 2GB", error);
    else if (overflow)
        refuse_value(given, "less than 2^63 bytes", error);
    return (uint64_t)bytes;
}

/* The XDG Base Directory Specification has relative paths ignored. */
static char *parse_user_directory(struct given given, const char *variable, const char *in_home,
                                  struct error *error)
{
    if (given.value)
        return parse_directory(given, error);
    const char *base = secure_getenv(variable);
    const char *below = "cltensor";
    if (!base || *base != '/') {
        base = secure_getenv("HOME");
        below = in_home;
    }
    if (!base || *base != '/')
        return NULL;
    char *path;
    if (asprintf(&path, "%s/%s", base, below) >= 0)
        return path;
    clt__out_of_host_memory(error);
    return NULL;
}

bool clt__settings_parse(struct settings *settings, const char *const *list, struct error *error)
{
    *settings = (struct settings){0};
    struct given given[SETTING_COUNT];
    for (int i = 0; i < SETTING_COUNT; i++)
        given[i] = (struct given){names[i].variable, secure_getenv(names[i].variable)};
    for (char **entry = getauxval(AT_SECURE) ? NULL : environ; entry && *entry; entry++)
        if (!check_variable(*entry, error))
            return false;
    for (; list && *list; list++)
        if (!take_entry(given, *list, error))
            return false;

    settings->device = parse_text(given[DEVICE], error);
    settings->cache_dir = parse_user_directory(given[CACHE_DIR], "XDG_CACHE_HOME", ".cache/cltensor", error);
    settings->tuning_dir =
        parse_user_directory(given[TUNING_DIR], "XDG_CONFIG_HOME", ".config/cltensor", error);
    settings->shipped_cache = parse_directory(given[SHIPPED_CACHE], error);
    settings->cache_size = parse_bytes(given[CACHE_SIZE], DEFAULT_CACHE_SIZE, error);
    settings->memory_limit = parse_bytes(given[MEMORY_LIMIT], 0, error);
    settings->fusion = parse_choice(given[FUSION], &flags, true, error);
    settings->schedule = parse_choice(given[SCHEDULE], &schedules, SCHEDULE_AUTO, error);
    settings->matmul = parse_text(given[MATMUL], error);
    settings->fft = parse_choice(given[FFT], &transforms, FFT_AUTO, error);
    settings->tf32 = parse_choice(given[TF32], &flags, false, error);
    settings->portable = parse_choice(given[PORTABLE], &flags, false, error);
    settings->lapack = parse_text(given[LAPACK], error);
    settings->default_f64 = parse_choice(given[DEFAULT_FLOAT], &floats, false, error);
    settings->log = parse_choice(given[LOG], &levels, 0, error);
    /* Whoever asks for a schedule wants its tuned kernels compiled and run, and whoever logs kernels'
     * source wants them compiled. */
    bool has_schedule = settings->schedule != SCHEDULE_AUTO;
    enum compile_setting compile = has_schedule || settings->log == 2 ? COMPILE_ALWAYS : COMPILE_AUTO;
    enum small_work_setting small_work = has_schedule ? SMALL_WORK_DEVICE : SMALL_WORK_AUTO;
    settings->compile = parse_choice(given[COMPILE], &compiles, (int)compile, error);
    settings->small_work = parse_choice(given[SMALL_WORK], &places, (int)small_work, error);
    settings->trace = parse_text(given[TRACE], error);
    return error->status == CLT_OK;
}

void clt__settings_free(struct settings *settings)
{
    free(settings->device);
    free(settings->cache_dir);
    free(settings->shipped_cache);
    free(settings->tuning_dir);
    free(settings->trace);
    free(settings->matmul);
    free(settings->lapack);
    *settings = (struct settings){0};
}
