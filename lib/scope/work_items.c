/* Holding the sizes of a launch against the limits of a caller's kernel and of the device. */
#include "scope/arguments.h"
#include "scope/scope.h"

/* Drivers count work-groups in 32 bits. Where they choose the groups, those have at least this many items. */
#define MOST_GROUPS INT32_MAX
#define DRIVERS_GROUP 64

#define TEXT_OF(dims) (clt__shape_text(*(dims)).text)

static bool check_sizes(clt_scope *s, const clt_dims *global, const clt_dims *local)
{
    if (global->count < 1 || global->count > 3)
        return clt__fail(s, CLT_SHAPE_ERROR, "the global size has %d axes, not 1, 2 or 3", global->count);
    if (local->count && local->count != global->count)
        return clt__fail(s, CLT_SHAPE_ERROR, "the local size has %d axes, and the global size %d",
                         local->count, global->count);
    for (int axis = 0; axis < global->count; axis++) {
        if (global->at[axis] < 0)
            return clt__fail(s, CLT_SHAPE_ERROR, "the global size %s is negative", TEXT_OF(global));
        if (local->count && local->at[axis] < 1)
            return clt__fail(s, CLT_SHAPE_ERROR, "the local size %s is not positive", TEXT_OF(local));
    }
    return true;
}

/* Makes `local` the size that the kernel requires, if it does. */
static bool apply_requirement(clt_scope *s, const struct entry *entry, int axes, clt_dims *local)
{
    const size_t *sizes = entry->limits.required;
    if (!sizes[0])
        return true;
    clt_dims required = CLT_DIMS((int64_t)sizes[0], (int64_t)sizes[1], (int64_t)sizes[2]);
    for (int axis = 0; axis < 3; axis++) {
        if (axis >= axes && required.at[axis] > 1)
            return clt__fail(s, CLT_SHAPE_ERROR,
                             "%s requires work-groups of %s, so the global size needs %d axes", entry->name,
                             TEXT_OF(&required), axis + 1);
        if (axis < local->count && local->at[axis] != required.at[axis])
            return clt__fail(s, CLT_SHAPE_ERROR, "%s requires work-groups of %s, not %s", entry->name,
                             TEXT_OF(&required), TEXT_OF(local));
    }
    *local = required;
    local->count = axes;
    return true;
}

static bool check_group(clt_scope *s, const struct entry *entry, const clt_dims *global,
                        const clt_dims *local)
{
    /* NVIDIA's driver says 256 of kernels that run larger groups, and refuses at the launch those that do
     * not. */
    const struct properties *device = &context_of(s)->driver.device->properties;
    int most = device->nvidia ? device->largest_group : entry->largest_group;
    double items = 1;
    for (int axis = 0; axis < local->count; axis++)
        items *= (double)local->at[axis];
    if (items > most)
        return clt__fail(
            s, CLT_UNSUPPORTED_ERROR,
            "work-groups of %s are too large: the device runs %s in groups of at most %d work-items",
            TEXT_OF(local), entry->name, most);
    for (int axis = 0; axis < local->count; axis++) {
        if ((size_t)local->at[axis] > entry->limits.group_sizes[axis])
            return clt__fail(
                s, CLT_UNSUPPORTED_ERROR,
                "work-groups of %s are too large: the device has at most %zu work-items on axis %d",
                TEXT_OF(local), entry->limits.group_sizes[axis], axis);
        if (global->at[axis] % local->at[axis])
            return clt__fail(s, CLT_SHAPE_ERROR, "the local size %s does not divide the global size %s",
                             TEXT_OF(local), TEXT_OF(global));
    }
    return true;
}

bool clt__check_range(clt_scope *s, const struct entry *entry, const clt_dims *global, const clt_dims *local,
                      struct range *range)
{
    clt_dims group = *local;
    if (!check_sizes(s, global, local) || !apply_requirement(s, entry, global->count, &group) ||
        !check_group(s, entry, global, &group))
        return false;
    *range = (struct range){0};
    double groups = group.count ? 1 : 1.0 / DRIVERS_GROUP;
    for (int axis = 0; axis < global->count; axis++) {
        range->global[axis] = (size_t)global->at[axis];
        range->local[axis] = group.count ? (size_t)group.at[axis] : 0;
        groups *= (double)global->at[axis] / (double)(group.count ? group.at[axis] : 1);
    }
    range->dimensions = groups > 0 ? (cl_uint)global->count : 0;
    return groups <= MOST_GROUPS ||
           clt__fail(s, CLT_UNSUPPORTED_ERROR, "the global size %s makes more than %d work-groups",
                     TEXT_OF(global), MOST_GROUPS);
}
