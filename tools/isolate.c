/* Runs work in a child process, and tells how it ended. */
#include "isolate.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_MICROSECONDS 10000

/* A process that is stuck in the kernel's part of a driver outlives even SIGKILL. */
#define DYING_SECONDS 2

/* Both processes see this. */
static struct board {
    struct outcome outcome;
    atomic_uint steps;
    bool has_ended; /* the work has, whether it returned or gave up */
    max_align_t data[];
} * board;

const char *ending_name(enum ending ending)
{
    return (const char *[]){"passed", "skipped", "WRONG", "ERROR", "CRASH", "HANG"}[ending];
}

void begin_step(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(board->outcome.step, sizeof board->outcome.step, format, arguments);
    va_end(arguments);
    board->steps++;
}

void forget_output(void)
{
    fflush(stdout);
    if (ftruncate(STDOUT_FILENO, 0) == 0)
        lseek(STDOUT_FILENO, 0, SEEK_SET);
}

void give_up(enum ending ending, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(board->outcome.detail, sizeof board->outcome.detail, format, arguments);
    va_end(arguments);
    board->outcome.ending = ending;
    board->has_ended = true;
    fflush(stdout);
    _exit(EXIT_SUCCESS);
}

void require_success(clt_scope *s)
{
    if (clt_error(s) != CLT_OK)
        give_up(clt_error(s) == CLT_UNSUPPORTED_ERROR ? ENDING_SKIPPED : ENDING_ERROR, "%s",
                clt_error_message(s));
}

void require_close(int64_t index, double actual, double expected, double tolerance)
{
    if (!(fabs(actual - expected) <= tolerance * fmax(1, fabs(expected))))
        give_up(ENDING_WRONG, "element %" PRId64 " is %.9g, but the host has %.9g", index, actual, expected);
}

void *allocate(size_t bytes)
{
    void *memory = calloc(bytes + 1, 1);
    if (!memory)
        give_up(ENDING_ERROR, "the host has no room for %s", size_text(bytes).text);
    return memory;
}

static _Noreturn void be_the_child(void (*work)(void *data), int output)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    work(board->data);
    begin_step("leaving the process");
    board->has_ended = true;
    exit(EXIT_SUCCESS);
}

/* Returns false if the time runs out first. */
static bool await(pid_t child, struct limits limits, int *status)
{
    double start = seconds(), step_start = start;
    for (unsigned steps = 0; waitpid(child, status, WNOHANG) == 0; usleep(POLL_MICROSECONDS)) {
        double now = seconds();
        if (steps != board->steps) {
            steps = board->steps;
            step_start = now;
        }
        if (now - step_start > limits.step || now - start > limits.total)
            return false;
    }
    return true;
}

static struct outcome watch(pid_t child, struct limits limits)
{
    int status = 0;
    bool in_time = await(child, limits, &status);
    if (!in_time) {
        kill(child, SIGKILL);
        await(child, (struct limits){DYING_SECONDS, DYING_SECONDS}, &status);
    }
    struct outcome outcome = board->outcome;
    outcome.step[sizeof outcome.step - 1] = outcome.detail[sizeof outcome.detail - 1] = '\0';
    if (in_time && status == 0 && board->has_ended)
        return outcome;

    outcome.ending = in_time ? ENDING_CRASH : ENDING_HANG;
    if (!in_time)
        snprintf(outcome.detail, sizeof outcome.detail, "stopped after %.3g s",
                 fmin(limits.step, limits.total));
    else if (WIFSIGNALED(status))
        snprintf(outcome.detail, sizeof outcome.detail, "signal %d, %s", WTERMSIG(status),
                 strsignal(WTERMSIG(status)));
    else
        snprintf(outcome.detail, sizeof outcome.detail, "the process exited with status %d",
                 WEXITSTATUS(status));
    return outcome;
}

static void take_output(int output, struct outcome *outcome)
{
    off_t room = sizeof outcome->output - 1, end = lseek(output, 0, SEEK_END);
    ssize_t length = pread(output, outcome->output, (size_t)room, end > room ? end - room : 0);
    outcome->output[length > 0 ? length : 0] = '\0';
}

struct outcome isolate(void (*work)(void *data), void *data, size_t size, struct limits limits)
{
    struct outcome outcome = {.ending = ENDING_ERROR, .step = "starting a process"};
    double start = seconds();
    board = mmap(NULL, sizeof *board + size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int output = memfd_create("output", 0);
    pid_t child = -1;
    if (board != MAP_FAILED && output >= 0) {
        memcpy(board->data, data, size);
        signal(SIGCHLD, SIG_DFL); /* if it is ignored, there is no status to wait for */
        fflush(NULL);
        child = fork();
    }
    if (child == 0)
        be_the_child(work, output);
    if (child > 0) {
        outcome = watch(child, limits);
        memcpy(data, board->data, size);
        take_output(output, &outcome);
    } else {
        snprintf(outcome.detail, sizeof outcome.detail, "%m");
    }
    if (output >= 0)
        close(output);
    if (board != MAP_FAILED)
        munmap(board, sizeof *board + size);
    outcome.seconds = seconds() - start;
    return outcome;
}
