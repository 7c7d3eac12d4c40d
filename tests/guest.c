/* A program that loads the library as a plugin, and leaves in one of several untidy ways. host_program.c runs
 * it.
 *
 *     guest LIBRARY WAY CACHE */
#include <cltensor/opencl.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIZE (1 << 20)

static void *library;
#define CALL(name) ((__typeof__(name) *)dlsym(library, #name))

static clt_scope *scope;
static float results[SIZE];

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    printf("%s failed\n", what);
    fflush(stdout);
    _exit(EXIT_FAILURE);
}

/* Leaves kernels on the device and a read in the background, whose event it returns. */
static clt_event *start_work(const char *path)
{
    library = dlopen(path, RTLD_NOW);
    require(library, "dlopen");
    clt_scope *s = scope = CALL(clt_open)(NULL);
    clt_tensor *x = CALL(clt_ones)(s, CLT_F32, CLT_DIMS(SIZE));
    for (int step = 0; step < 101; step++) {
        CALL(clt_eval)(s, x = CALL(clt_negative)(s, x));
        /* PoCL ends a compile at the first launch, in a thread that does not survive an exit meanwhile. This
         * wait is the driver's, so that the program is not yet saved. */
        if (step == 1)
            CALL(clFinish)(CALL(clt_cl_queue)(s));
    }
    clt_event *event = CALL(clt_read_async)(s, x, results, sizeof results);
    require(event, CALL(clt_error_message)(s));
    return event;
}

static void finish_work(clt_event *event)
{
    require(CALL(clt_event_wait)(scope, event) == CLT_OK && results[SIZE - 1] == -1, "the work");
    CALL(clt_event_release)(event);
}

/* As the destructor of a C++ global would, this runs after those of the driver. */
static void close_at_exit(void)
{
    CALL(clt_close)(scope);
}

static int count_threads(void)
{
    struct stat tasks;
    require(stat("/proc/self/task", &tasks) == 0, "stat");
    return (int)tasks.st_nlink;
}

/* Repeats a map until a thread has been started to build its kernel. */
static void start_build(const char *path)
{
    library = dlopen(path, RTLD_NOW);
    require(library, "dlopen");
    clt_scope *s = CALL(clt_open)((const char *[]){"compile=never", NULL});
    CALL(clt_eval)(s, CALL(clt_ones)(s, CLT_F32, CLT_DIMS(2)));
    CALL(clt_close)(s);

    s = CALL(clt_open)((const char *[]){"compile=auto", NULL});
    clt_tensor *x = CALL(clt_ones)(s, CLT_F32, CLT_DIMS(SIZE));
    for (int threads = INT_MAX, before = INT_MAX; threads <= before; threads = count_threads()) {
        require(CALL(clt_counter)(s, CLT_COMPILES) == 0, "doing without the compiler");
        before = threads;
        CALL(clt_eval)(s, x = CALL(clt_negative)(s, CALL(clt_flip)(s, x, CLT_ALL_AXES)));
        require(CALL(clt_wait)(s) == CLT_OK, CALL(clt_error_message)(s));
        CALL(clt_clear_except)(s, 1, &x);
    }
    usleep(30000);
}

static void fork_child(void (*end)(int status))
{
    pid_t child = fork();
    if (child == 0)
        end(0);
    int status;
    require(waitpid(child, &status, 0) == child && status == 0, "fork");
}

int main(int count, char **arguments)
{
    require(count == 4, "guest LIBRARY WAY CACHE");
    setenv("CLTENSOR_CACHE_DIR", arguments[3], 1);
    const char *path = arguments[1], *way = arguments[2];
    if (strcmp(way, "close-in-exit-handler") == 0)
        atexit(close_at_exit);
    bool builds = strcmp(way, "fork-and-exit-during-a-build") == 0;
    clt_event *event = builds ? NULL : start_work(path);

    if (builds) {
        start_build(path);
        fork_child(exit);
    } else if (strcmp(way, "exit-when-idle") == 0) {
        finish_work(event);
    } else if (strcmp(way, "close-in-exit-handler") == 0) {
        CALL(clt_event_release)(event);
    } else if (strcmp(way, "unload-and-reload") == 0) {
        for (int turn = 0; turn < 2; turn++) {
            finish_work(turn ? start_work(path) : event);
            CALL(clt_close)(scope);
            require(dlclose(library) == 0, "dlclose");
        }
        /* No handler for forks may be left to point into unloaded code. */
        fork_child(_exit);
    } else if (strcmp(way, "unload-when-busy") == 0) {
        require(dlclose(library) == 0, "dlclose");
        while (((volatile float *)results)[SIZE - 1] != -1)
            usleep(1000);
        usleep(20000);
    }
    puts("done");
    return 0;
}
