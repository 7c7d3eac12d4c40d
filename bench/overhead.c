/* What the library costs on the host: recording, a warm evaluation beside the driver's own launch, a replay,
 * and planning as the graph grows. */
#include <CL/cl.h>
#include <cltensor.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define ELEMENTS 1000
#define ROUNDS 201
#define BURST 100

/* So few elements that a kernel's time is that of its launch. */
#define FEW 32

struct bench {
    clt_scope *s;
    clt_tensor *a, *b;
    int steps;
    clt_graph *graph;
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem buffers[3];
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

struct measure {
    const char *name;
    double (*timed)(struct bench *bench);
};

#define MOST_MEASURES 8

/* They take turns, so that a change in the machine's load meets all. A turn is two runs, of which the first
 * only brings the caches and the device over from the measure before. */
static void print_medians(struct bench *bench, int count, const struct measure *measures, int rounds)
{
    double times[MOST_MEASURES][ROUNDS];
    for (int run = 0; run < 2 * count * rounds; run++) {
        int measure = run / 2 % count;
        times[measure][run / 2 / count] = measures[measure].timed(bench);
        clt_wait(bench->s);
        clt_clear(bench->s);
    }
    for (int i = 0; i < count; i++) {
        qsort(times[i], (size_t)rounds, sizeof **times, ascending);
        printf("%s: %.3f\n", measures[i].name, times[i][rounds / 2]);
    }
}

/* tiny.py has the same ten. */
static clt_tensor *ten_operations(clt_scope *s, clt_tensor *a, clt_tensor *b)
{
    clt_tensor *x = clt_sqrt(s, clt_abs(s, clt_multiply(s, clt_add(s, a, b), a)));
    x = clt_multiply(s, clt_subtract(s, clt_exp(s, x), b), b);
    return clt_negative(s, clt_divide(s, clt_add(s, x, a), b));
}

static double record(struct bench *bench)
{
    double start = now();
    for (int i = 0; i < 10; i++)
        ten_operations(bench->s, bench->a, bench->b);
    return (now() - start) / 100;
}

static double record_run_and_wait(struct bench *bench)
{
    double start = now();
    clt_eval(bench->s, ten_operations(bench->s, bench->a, bench->b));
    clt_wait(bench->s);
    clt_clear(bench->s);
    return now() - start;
}

static double evaluate(struct bench *bench)
{
    clt_tensor *results[BURST];
    for (int i = 0; i < BURST; i++)
        results[i] = ten_operations(bench->s, bench->a, bench->b);
    double start = now();
    for (int i = 0; i < BURST; i++)
        clt_eval(bench->s, results[i]);
    return (now() - start) / BURST;
}

static double launch_bare(struct bench *bench)
{
    size_t global = 1024, local = 64;
    double start = now();
    for (int i = 0; i < BURST; i++) {
        for (cl_uint argument = 0; argument < 3; argument++)
            clSetKernelArg(bench->kernel, argument, sizeof(cl_mem), &bench->buffers[argument]);
        clEnqueueNDRangeKernel(bench->queue, bench->kernel, 1, NULL, &global, &local, 0, NULL, NULL);
        clFlush(bench->queue);
    }
    double each = (now() - start) / BURST;
    clFinish(bench->queue);
    return each;
}

static clt_graph *capture_burst(clt_scope *s, clt_tensor *b)
{
    clt_tensor *a = b;
    clt_begin_capture(s);
    for (int i = 0; i < BURST; i++)
        clt_eval(s, a = clt_add(s, a, b));
    return clt_end_capture(s, 1, &a);
}

static double replay(struct bench *bench)
{
    double start = now();
    clt_replay(bench->s, bench->graph);
    clt_wait(bench->s);
    return now() - start;
}

/* The arguments are set already. */
static double loop_bare(struct bench *bench)
{
    size_t global = FEW, local = FEW;
    double start = now();
    for (int i = 0; i < BURST; i++)
        clEnqueueNDRangeKernel(bench->queue, bench->kernel, 1, NULL, &global, &local, 0, NULL, NULL);
    clFinish(bench->queue);
    return now() - start;
}

static double run_chain(struct bench *bench)
{
    double start = now();
    clt_tensor *x = bench->a;
    for (int i = 0; i < bench->steps; i++)
        x = clt_add(bench->s, clt_multiply(bench->s, x, bench->b), bench->a);
    clt_eval(bench->s, x);
    return (now() - start) / (2 * bench->steps);
}

static cl_device_id find_device(const char *name)
{
    cl_platform_id platforms[16];
    cl_uint platform_count = 0;
    clGetPlatformIDs(16, platforms, &platform_count);
    for (cl_uint p = 0; p < platform_count && p < 16; p++) {
        cl_device_id devices[16];
        cl_uint count = 0;
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 16, devices, &count);
        for (cl_uint d = 0; d < count && d < 16; d++) {
            char found[256] = "";
            clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof found - 1, found, NULL);
            if (strcmp(found, name) == 0)
                return devices[d];
        }
    }
    return NULL;
}

/* These objects last until the process ends. */
static bool open_bare(struct bench *bench, const char *name)
{
    const char *source = "kernel void add(global float *c, global float *a, global float *b)"
                         "{ size_t i = get_global_id(0); c[i] = a[i] + b[i]; }";
    cl_device_id device = find_device(name);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &device, "", NULL, NULL);
    bench->queue = clCreateCommandQueue(context, device, 0, NULL);
    bench->kernel = clCreateKernel(program, "add", NULL);
    for (int i = 0; i < 3; i++)
        bench->buffers[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, 1024 * sizeof(float), NULL, NULL);
    return bench->kernel && bench->queue;
}

int main(void)
{
    clt_scope *root = clt_open(NULL);
    struct bench bench = {.s = clt_nest(root),
                          .a = clt_random_uniform(root, 1, 0, CLT_F32, CLT_DIMS(ELEMENTS), 0, 1),
                          .b = clt_random_uniform(root, 1, 1, CLT_F32, CLT_DIMS(ELEMENTS), 0.5, 1)};
    const char *name = clt_device_text(clt_device_of(root), CLT_DEVICE_NAME);
    if (clt_eval_many(root, 2, (clt_tensor *[]){bench.a, bench.b}) == CLT_OK && open_bare(&bench, name)) {
        printf("%s, medians in microseconds\n", name);
        static const struct measure measures[] = {
            {"Record one operation", record},
            {"Evaluate ten", evaluate},
            {"The driver's bare launch, with its arguments and a flush", launch_bare},
            {"Record the ten, run them and wait", record_run_and_wait},
            {"Replay 100 kernels of 32 elements, and wait", replay},
            {"The driver's bare loop of as many, and a wait", loop_bare}};
        bench.graph = capture_burst(bench.s, clt_ones(bench.s, CLT_F32, CLT_DIMS(FEW)));
        print_medians(&bench, sizeof measures / sizeof *measures, measures, ROUNDS);
        clt_graph_release(bench.graph);
        for (bench.steps = 500; bench.steps <= 50000; bench.steps *= 100) {
            char chain[80];
            snprintf(chain, sizeof chain, "Record, plan and launch a chain of %d, per operation",
                     2 * bench.steps);
            print_medians(&bench, 1, &(struct measure){chain, run_chain}, 5);
        }
    }
    clt_status status = clt_error(root);
    if (status != CLT_OK)
        fprintf(stderr, "%s\n", clt_error_message(root));
    clt_close(bench.s);
    clt_close(root);
    return status != CLT_OK;
}
