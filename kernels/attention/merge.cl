/* Joins the shares into which a row's keys were split, in their order, with WIDTH 1. Each has `size` sums,
 * its peak and its total (task.cl). A work-item takes a run of the `count` results. */

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
merge(global const E *partials, global S *result, global E *logsumexp, long count, long run, int size, int shares)
{
    const long first = get_global_id(0) * run;
    for (long at = first; at < min(first + run, count); at++) {
        const long row = at / size;
        const int feature = at - row * size, pitch = size + 2;
        global const E *own = partials + row * shares * pitch;
        E peak = -INFINITY, total = 0, sum = 0;
        for (int i = 0; i < shares; i++)
            peak = fmax(peak, own[i * pitch + size]);
        for (int i = 0; i < shares; i++) {
            const E factor = FN(exp)(own[i * pitch + size] - (peak == -INFINITY ? 0 : peak));
            total += factor * own[i * pitch + size + 1];
            sum += factor * own[i * pitch + feature];
        }
        FN(store)(result, at, total == 0 ? 0 : sum / total);
        if (logsumexp && feature == 0)
            logsumexp[row] = peak + log(total);
    }
}
