/* How a routine's kernel says that a matrix of its batch has failed. The host learns of it when it reads what
 * depends on the routine: lib/exec/faults.h. */

/* These mirror lib/base/fault.h. */
#define FAULT_SINGULAR 3
#define FAULT_INDEFINITE 4
#define FAULT_NOT_FINITE 5
#define FAULT_UNCONVERGED 6

struct fault {
    int found;
    uint earliest;
    long index, length;
};

#define REPORT_PARAMETERS global struct fault *reports, int report
#define REPORT(kind, matrix, count) report_matrix(reports + report, kind, matrix, count)

/* The first kind of failure claims the report. It names the earliest matrix that fails so, whenever that does. */
INLINE void report_matrix(global struct fault *fault, int kind, uint matrix, long count)
{
    const int found = atomic_cmpxchg((volatile global int *)&fault->found, 0, kind);
    if (found == 0)
        fault->length = count;
    if (found == 0 || found == kind)
        atomic_max((volatile global uint *)&fault->earliest, ~matrix);
}

/* What decides a conditional write. This mirrors lib/exec/conditions.h. */
struct condition {
    ulong doubts, has_failed;
};

#define CONDITION_PARAMETERS global const struct fault *reports, struct condition condition
#define CONDITION_HOLDS() condition_holds(reports, condition.doubts, condition.has_failed)

INLINE bool condition_holds(global const struct fault *reports, ulong doubts, bool has_failed)
{
    for (int i = 0; doubts; i++, doubts >>= 1)
        has_failed |= (doubts & 1) && reports[i].found;
    return !has_failed;
}
