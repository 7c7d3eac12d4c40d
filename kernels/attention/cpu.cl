/* What the kernels of attention for a CPU share. A work-item is a core, and takes a run of tasks. */

#define FOR_OWN_TASKS(number)                                                                \
    for (uint number = (ulong)task_count(&g) * get_group_id(0) / get_num_groups(0),          \
              last_task = (ulong)task_count(&g) * (get_group_id(0) + 1) / get_num_groups(0); \
         number < last_task; number++)

/* exp(x) for x <= 0. What is nearly subnormal becomes 0: it adds nothing beside the peak's weight of 1, and
 * would slow the products down. */
INLINE T weight_of(T x)
{
    const E lowest = BY_BITS(-70, -600);
    U power;
    const T fraction = 1 + FN(exp_reduced)(x < lowest ? (T)lowest : x, (T)-0.0f, BY_BITS(127, 1023), &power);
    return x < lowest ? (T)0 : fraction * AS(T, power << BY_BITS(23, 52));
}
