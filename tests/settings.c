/* Settings, from a list and from the environment. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/settings.h"

static struct settings settings;
static struct error error;

/* Parses a list under exactly the given environment. */
static bool parse(const char *const *list, const char *const *environment)
{
    char **outer = environ;
    environ = (char **)environment;
    clt__settings_free(&settings);
    error = (struct error){0};
    bool parsed = clt__settings_parse(&settings, list, &error);
    environ = outer;
    return parsed;
}

#define LIST(...) ((const char *[]){__VA_ARGS__, NULL})
#define NOTHING LIST(NULL)

TEST(defaults_need_no_list_and_no_environment)
{
    ck_assert(parse(NULL, NOTHING));
    ck_assert(!settings.device && !settings.cache_dir && !settings.shipped_cache && !settings.trace &&
              !settings.matmul);
    ck_assert_uint_eq(settings.cache_size, 1073741824);
    ck_assert_uint_eq(settings.memory_limit, 0);
    ck_assert(settings.fusion && !settings.tf32 && !settings.portable && !settings.default_f64);
    ck_assert_int_eq(settings.schedule, SCHEDULE_AUTO);
    ck_assert_int_eq(settings.log, 0);
}

TEST_LOOP(each_setting_comes_from_the_list_or_its_variable, 2)
{
    const char *const *list = LIST("device=a=b", "cache_dir=/c", "cache_size=3M", "shipped_cache=/s",
                                   "memory_limit=2g", "fusion=0", "schedule=gpu", "matmul=clblast", "tf32=1",
                                   "portable=1", "default_float=f64", "log=2", "trace=t.json");
    const char *const *environment =
        LIST("CLTENSOR_DEVICE=a=b", "CLTENSOR_CACHE_DIR=/c", "CLTENSOR_CACHE_SIZE=3M",
             "CLTENSOR_SHIPPED_CACHE=/s", "CLTENSOR_MEMORY_LIMIT=2g", "CLTENSOR_FUSION=0",
             "CLTENSOR_SCHEDULE=gpu", "CLTENSOR_MATMUL=clblast", "CLTENSOR_TF32=1", "CLTENSOR_PORTABLE=1",
             "CLTENSOR_DEFAULT_FLOAT=f64", "CLTENSOR_LOG=2", "CLTENSOR_TRACE=t.json");
    ck_assert(_i ? parse(NULL, environment) : parse(list, NOTHING));
    ck_assert_str_eq(settings.device, "a=b");
    ck_assert_str_eq(settings.cache_dir, "/c");
    ck_assert_str_eq(settings.shipped_cache, "/s");
    ck_assert_uint_eq(settings.cache_size, 3145728);
    ck_assert_uint_eq(settings.memory_limit, 2147483648);
    ck_assert(!settings.fusion && settings.tf32 && settings.portable && settings.default_f64);
    ck_assert_int_eq(settings.schedule, SCHEDULE_GPU);
    ck_assert_str_eq(settings.matmul, "clblast");
    ck_assert_int_eq(settings.log, 2);
    ck_assert_str_eq(settings.trace, "t.json");
}

TEST(tunings_live_with_the_configuration_and_empty_turns_them_off)
{
    ck_assert(parse(NULL, LIST("HOME=/h", "XDG_CACHE_HOME=/c")));
    ck_assert_str_eq(settings.tuning_dir, "/h/.config/cltensor");
    ck_assert(parse(NULL, LIST("HOME=/h", "XDG_CONFIG_HOME=/x")));
    ck_assert_str_eq(settings.tuning_dir, "/x/cltensor");
    ck_assert(parse(NULL, LIST("HOME=/h", "CLTENSOR_TUNING_DIR=")));
    ck_assert_ptr_null(settings.tuning_dir);
}

TEST(the_last_entry_wins_even_over_a_bad_variable)
{
    ck_assert(parse(LIST("schedule=gpu", "schedule=cpu", "device="),
                    LIST("CLTENSOR_SCHEDULE=fast", "CLTENSOR_DEVICE=gpu")));
    ck_assert_int_eq(settings.schedule, SCHEDULE_CPU);
    ck_assert_ptr_null(settings.device);
}

TEST(the_cache_follows_xdg_then_home_and_empty_turns_it_off)
{
    ck_assert(parse(NULL, LIST("XDG_CACHE_HOME=/x", "HOME=/h")));
    ck_assert_str_eq(settings.cache_dir, "/x/cltensor");
    ck_assert(parse(NULL, LIST("XDG_CACHE_HOME=relative", "HOME=/h")));
    ck_assert_str_eq(settings.cache_dir, "/h/.cache/cltensor");
    ck_assert(parse(LIST("cache_dir="), LIST("HOME=/h")));
    ck_assert_ptr_null(settings.cache_dir);
    ck_assert(parse(NULL, LIST("HOME=/h", "CLTENSOR_CACHE_DIR=")));
    ck_assert_ptr_null(settings.cache_dir);
}

static const struct {
    const char *text;
    uint64_t bytes;
} sizes[] = {
    {"0", 0},
    {"9223372036854775807", INT64_MAX},
    {"5K", 5120},
    {"3m", 3145728},
    {"2T", 2199023255552},
    {"2GiB", 2147483648},
    {"2Gi", 2147483648},
    {"2gib", 2147483648},
    {"2GB", 2000000000},
    {"7kB", 7000},
    {"3mb", 3000000},
    {"1TB", 1000000000000},
    {"100B", 100},
    {"1.5G", 1610612736},
    {".5K", 512},
    {"0.1K", 102},
    {"4.35 GB", 4350000000},
    {" 1.0 MiB\r", 1048576},
    {"2000000000.0", 2000000000}, /* Python's 2e9 */
    {"0.0G", 0},
    {"8388607.99999999999999999999999T", INT64_MAX},
};

TEST_LOOP(a_size_may_have_a_fraction_and_a_binary_or_decimal_unit, COUNT_OF(sizes))
{
    char cache[64], memory[64];
    snprintf(cache, sizeof cache, "cache_size=%s", sizes[_i].text);
    snprintf(memory, sizeof memory, "CLTENSOR_MEMORY_LIMIT=%s", sizes[_i].text);
    ck_assert_msg(parse(LIST(cache), LIST(memory)), "%s", error.message);
    ck_assert_uint_eq(settings.cache_size, sizes[_i].bytes);
    ck_assert_uint_eq(settings.memory_limit, sizes[_i].bytes);
}

TEST(blanks_around_a_number_or_a_choice_do_not_count)
{
    ck_assert(parse(LIST("fusion= 0 ", "schedule=gpu\r"), LIST("CLTENSOR_LOG=2\r")));
    ck_assert(!settings.fusion && settings.schedule == SCHEDULE_GPU && settings.log == 2);
}

static const char *const mistakes[][2] = {
    {"devise=gpu", "there is no setting \"devise\"; the settings are device, cache_dir,"},
    {"=1", "there is no setting \"\""},
    {"cache=1", "there is no setting \"cache\""},
    {"gpu", "the setting \"gpu\" is not name=value"},
    {"fusion=off", "fusion is \"off\", but must be 0 or 1"},
    {"small_work=1", "small_work is \"1\", but must be auto, device or host"},
    {"fft=fftw", "fft is \"fftw\", but must be auto, generic or vkfft"},
    {"fusion=2", "fusion is \"2\""},
    {"default_float=double", "must be f32 or f64"},
    {"tf32=10", "tf32 is \"10\""},
    {"log=3", "log is \"3\", but must be 0, 1 or 2"},
    {"schedule=GPU", "schedule is \"GPU\", but must be gpu or cpu"},
    {"cache_size=1.5", "cache_size is \"1.5\", but must be a whole number of bytes, or a size such as"},
    {"memory_limit=0.8", "memory_limit is \"0.8\""},
    {"memory_limit=0.0001K", "memory_limit is \"0.0001K\""},
    {"memory_limit=80%", "memory_limit is \"80%\""},
    {"memory_limit=1.000.000", "memory_limit is \"1.000.000\""},
    {"memory_limit=1 000", "memory_limit is \"1 000\""},
    {"memory_limit=.G", "memory_limit is \".G\""},
    {"memory_limit=2iB", "memory_limit is \"2iB\""},
    {"memory_limit=9223372.1TB", "less than 2^63"},
    {"cache_dir=~/cache", "only a shell expands"},
    {"shipped_cache=~/kernels", "only a shell expands"},
    {"cache_size=1,5G", "cache_size is \"1,5G\""},
    {"cache_size=-1", "cache_size is \"-1\""},
    {"cache_size=G", "cache_size is \"G\""},
    {"cache_size=1GG", "cache_size is \"1GG\""},
    {"memory_limit=9223372036854775808", "less than 2^63"},
    {"memory_limit=8388608T", "less than 2^63"},
};

TEST_LOOP(a_mistake_is_an_error_that_names_it, COUNT_OF(mistakes))
{
    ck_assert(!parse(LIST("device=cpu", mistakes[_i][0]), NOTHING));
    ck_assert_int_eq(error.status, CLT_VALUE_ERROR);
    ck_assert_msg(strstr(error.message, mistakes[_i][1]), "%s", error.message);
}

TEST(a_mistake_in_the_environment_names_the_variable)
{
    ck_assert(!parse(NULL, LIST("CLTENSOR_LOG=yes")));
    ck_assert_str_eq(error.message, "CLTENSOR_LOG is \"yes\", but must be 0, 1 or 2");
}

static const char *const mistyped_variables[][2] = {
    {"CLTENSOR_DEVISE=gpu", "has CLTENSOR_DEVISE, which is no setting; did you mean CLTENSOR_DEVICE?"},
    {"CLTENSOR_DEVICES=0", "mean CLTENSOR_DEVICE?"},
    {"CLTENSOR_device=gpu", "mean CLTENSOR_DEVICE?"},
    {"CLTENSOR_FUSOIN=0", "mean CLTENSOR_FUSION?"},
    {"CLTENSOR_LG=1", "mean CLTENSOR_LOG?"},
    {"CLTENSOR_CACHEDIR=", "mean CLTENSOR_CACHE_DIR?"},
    {"CLTENSOR_CACHE_SIZ=1G", "mean CLTENSOR_CACHE_SIZE?"},
    {"CLTENSOR_CACHE=/c", "mean CLTENSOR_CACHE_DIR?"},
    {"CLTENSOR_MEMROYLIMIT=1G", "mean CLTENSOR_MEMORY_LIMIT?"},
    {"CLTENSOR_SHEDULER=gpu", "mean CLTENSOR_SCHEDULE?"},
};

TEST_LOOP(a_variable_that_nearly_names_a_setting_is_an_error, COUNT_OF(mistyped_variables))
{
    ck_assert(!parse(NULL, LIST("HOME=/h", mistyped_variables[_i][0])));
    ck_assert_int_eq(error.status, CLT_VALUE_ERROR);
    ck_assert_msg(strstr(error.message, mistyped_variables[_i][1]), "%s", error.message);
}

TEST(the_variables_of_packages_and_build_scripts_are_left_alone)
{
    ck_assert_msg(
        parse(NULL, LIST("CLTENSOR_LIBRARY=x", "CLTENSOR_ROOT=x", "CLTENSOR_DIR=x", "CLTENSOR_HOME=x",
                         "CLTENSOR_PREFIX=x", "CLTENSOR_CFLAGS=x", "CLTENSOR_LIBS=x", "CLTENSOR_LIB=x",
                         "CLTENSOR_LIB_DIR=x", "CLTENSOR_CMAKE_DIR=x", "CLTENSOR_VERSION=x", "CLTENSOR_TAG=x",
                         "CLTENSOR_SERVICE_HOST=x", "CLTENSOR_CACHE_KEY=x", "CLTENSOR_=x", "CLTENSOR_",
                         "DEVISE=x")),
        "%s", error.message);
    ck_assert(parse(NULL, NULL));
}

TEST(the_headers_the_library_and_configure_agree_on_the_version)
{
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", CLT_VERSION_MAJOR, CLT_VERSION_MINOR, CLT_VERSION_PATCH);
    ck_assert_str_eq(version, PACKAGE_VERSION);
    ck_assert_str_eq(version, clt_version());
}
