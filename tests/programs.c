/* The k-means example and the cltensor tool, run as a user runs them. */
#include "programs.h"
#include "crafted.h"

#include <sys/stat.h>

#define TOOL (program_path("tools/cltensor").text)
#define KMEANS (program_path("examples/kmeans").text)

/* NAME=the path of a scratch file. */
static struct path variable(const char *name, const char *file)
{
    struct path text;
    snprintf(text.text, sizeof text.text, "%s=%.4000s", name, scratch_path(file).text);
    return text;
}

TEST_LOOP(kmeans_gives_scikit_learns_result_on_the_digits, 3)
{
    static const char *const schedules[] = {"CLTENSOR_SCHEDULE=", "CLTENSOR_SCHEDULE=cpu",
                                            "CLTENSOR_SCHEDULE=gpu"};
    struct path digits;
    if (!shared_path(&digits, "data/digits.npy"))
        return;
    ASSERT_EXITS(RUN(schedules[_i], KMEANS, digits.text), 0);
    ck_assert_double_eq(figure_after("iterations"), 14);
    ck_assert_double_eq_tol(figure_after("inertia"), 1167859.384, 1.2);
    ASSERT_SAYS("[179 120  89 178 163 370 181 199 164 154]");
}

TEST(kmeans_finds_the_generated_clusters_in_little_memory_and_a_second_process_compiles_nothing)
{
    if (!has_binaries())
        return;
    for (int run = 0; run < 2; run++) {
        ASSERT_EXITS(RUN(variable("CLTENSOR_CACHE_DIR", "cache").text, KMEANS), 0);
        ck_assert_int_eq(figure_after("launches,") == 0, run == 1);

        /* Each of the 100,000 x 16 coordinates has noise of variance 1. */
        ck_assert_double_eq_tol(figure_after("inertia"), 1.6e6, 2e4);
    }
    /* Otherwise the peak has a generic kernel's scratch memory, whenever one of those was built in time. */
    ASSERT_EXITS(RUN(variable("CLTENSOR_CACHE_DIR", "cache").text, "CLTENSOR_COMPILE=always", KMEANS), 0);
    ck_assert_double_lt(figure_after("peak memory"), 3 * 1.6e6 * sizeof(float));
}

TEST_SCOPE(kmeans_explains_bad_input)
{
    struct path points = scratch_path("points.npy");
    clt_save(s, points.text, counting(s, CLT_F32, CLT_DIMS(3, 2), 0));
    ASSERT_EXITS(RUN(KMEANS, points.text, "4"), 1);
    ASSERT_SAYS("at least k");
    ASSERT_EXITS(RUN(KMEANS, scratch_path("absent.npy").text), 1);
    ASSERT_SAYS("absent.npy: No such file");
}

/* The real axis is in the set from -2 to 0.25, and the picture has a point every 3/64 from -2.25. */
TEST(the_custom_example_draws_the_mandelbrot_set)
{
    ASSERT_EXITS(RUN(program_path("examples/custom").text), 0);
    ASSERT_SAYS("\n      ################################################....       48\n");
}

TEST(the_tool_has_help_a_version_and_usage_errors)
{
    ASSERT_EXITS(RUN(TOOL, "--help"), 0);
    ASSERT_SAYS("show FILE [NAME]");
    ASSERT_EXITS(RUN(TOOL, "--version"), 0);
    ASSERT_SAYS(clt_version());
    ASSERT_EXITS(RUN(TOOL), 2);
    ASSERT_EXITS(RUN(TOOL, "show"), 2);
    ASSERT_EXITS(RUN(TOOL, "bench", "12x"), 2);
    ASSERT_EXITS(RUN(TOOL, "cache", "burn"), 2);
    ASSERT_EXITS(RUN(TOOL, "devises"), 2);
    ASSERT_SAYS("\"devises\"");
}

TEST(devices_tries_each_and_explains_the_default)
{
    ASSERT_EXITS(RUN(TOOL, "devices"), 0);
    ASSERT_SAYS(clt_device_text(clt_device_at(0), CLT_DEVICE_NAME));
    ASSERT_SAYS("test      passed");
    ASSERT_SAYS(", because ");
}

TEST(with_no_working_driver_the_errors_say_what_is_wrong_and_what_to_install)
{
    struct path vendors = variable("OCL_ICD_VENDORS", "");
    ASSERT_EXITS(RUN("-u", "OCL_ICD_FILENAMES", vendors.text, TOOL, "devices"), 1);
    ASSERT_SAYS("no OpenCL driver is registered");
    craft_text("broken.icd", "libabsent.so\n");
    ASSERT_EXITS(RUN("-u", "OCL_ICD_FILENAMES", vendors.text, TOOL, "devices"), 1);
    ASSERT_SAYS("broken.icd does not load: libabsent.so");
    ASSERT_EXITS(RUN("-u", "OCL_ICD_FILENAMES", vendors.text, KMEANS), 1);
    ASSERT_SAYS("pocl-opencl-icd");
}

TEST(bench_fills_a_cache_that_the_tool_can_list_and_clear)
{
    if (!has_binaries())
        return;
    struct path cache = variable("CLTENSOR_CACHE_DIR", "cache");
    ASSERT_EXITS(RUN(cache.text, TOOL, "cache"), 0);
    ASSERT_SAYS("/cache\n0 files");
    ASSERT_EXITS(RUN(cache.text, TOOL, "bench", "64"), 0);
    ASSERT_SAYS("1.00 x copy");
    ASSERT_SAYS("sum of each column");
    ASSERT_EXITS(RUN(cache.text, TOOL, "cache", "list"), 0);
    ASSERT_SAYS(".clt\n");
    ASSERT_EXITS(RUN(cache.text, TOOL, "cache", "clear"), 0);
    ASSERT_EXITS(RUN(cache.text, TOOL, "cache", "size"), 0);
    ASSERT_SAYS("0 files, 0 bytes");
}

TEST(the_tool_says_whether_a_shipped_cache_is_used)
{
    struct path own = variable("CLTENSOR_CACHE_DIR", "own"), folder = scratch_path("shipped");
    struct path shipped = variable("CLTENSOR_SHIPPED_CACHE", "shipped");
    ASSERT_EXITS(RUN(own.text, shipped.text, TOOL, "cache"), 1);
    ASSERT_SAYS("/shipped does not exist");
    ck_assert_int_eq(mkdir(folder.text, 0755), 0);
    ASSERT_EXITS(RUN(own.text, shipped.text, TOOL, "cache"), 0);
    ASSERT_SAYS("/shipped, 0 files");
    ck_assert_int_eq(chmod(folder.text, 0775), 0);
    ASSERT_EXITS(RUN(own.text, shipped.text, TOOL, "cache"), 1);
    ASSERT_SAYS("/shipped is not used");
}

TEST(show_lists_a_file_without_control_codes_and_prints_a_tensor)
{
    struct path path = craft_safetensors("x",
                                         "{\"__metadata__\":{\"k\":\"\\u001b\"},"
                                         "\"w\":{\"dtype\":\"U8\",\"shape\":[2],\"data_offsets\":[0,2]}}",
                                         "\7\10", 2);
    ASSERT_EXITS(RUN(TOOL, "show", path.text), 0);
    ASSERT_SAYS("# k: \\x1b\nw ");
    ASSERT_SAYS("uint8      (2,)\n");
    ASSERT_EXITS(RUN(TOOL, "show", path.text, "w"), 0);
    ASSERT_SAYS("[7 8]\n");
    ASSERT_EXITS(RUN(TOOL, "show", path.text, "v"), 1);
    ASSERT_SAYS("there is no tensor \"v\"");
    ASSERT_EXITS(RUN(TOOL, "show", craft_safetensors("bad", "{\"\\u001b[2J\":0}", "", 0).text), 1);
    ASSERT_SAYS("tensor \"\\x1b[2J\": its dtype");
}

TEST(show_lists_a_file_or_says_what_is_wrong_with_it_when_there_is_no_driver)
{
    struct path vendors = variable("OCL_ICD_VENDORS", "");
    struct path path =
        craft_safetensors("x", "{\"w\":{\"dtype\":\"U8\",\"shape\":[2],\"data_offsets\":[0,2]}}", "\7\10", 2);
    ASSERT_EXITS(RUN("-u", "OCL_ICD_FILENAMES", vendors.text, TOOL, "show", path.text), 0);
    ASSERT_SAYS("uint8      (2,)\n");
    ASSERT_EXITS(RUN("-u", "OCL_ICD_FILENAMES", vendors.text, TOOL, "show", scratch_path("absent").text), 1);
    ASSERT_SAYS("absent: No such file");

    char message[8];
    ck_assert_ptr_null(clt_file_inspect(NULL, message, sizeof message));
    ck_assert_str_eq(message, "the pat");
    ck_assert_ptr_null(clt_file_inspect("", NULL, 0));
}

TEST(the_pipeline_reports_each_batch_in_order)
{
    ASSERT_EXITS(RUN(program_path("examples/overlap").text), 0);
    ASSERT_SAYS("0\n4194304\n16777216\n37748736\n67108864\n104857600\n");
}

TEST(the_example_on_its_own_queue_centres_its_points)
{
    ASSERT_EXITS(RUN(program_path("examples/own_queue").text), 0);
    ASSERT_SAYS("-2 -3\n2 -3\n0 3\n");
}
