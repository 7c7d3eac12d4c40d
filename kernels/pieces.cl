/* For a device that limits a launch's work-items. A larger launch comes in pieces, each with an offset, which
 * OpenCL adds to a work-item's number and not to its group's.
 *
 * get_num_groups and get_global_size tell of one piece. So they may share out work only in kernels that have a
 * few groups for each compute unit. */

INLINE size_t group_in_whole_launch(uint axis)
{
    const size_t offset = get_global_offset(axis);
    return get_group_id(axis) + (offset ? offset / get_local_size(axis) : 0);
}

#undef get_group_id
#define get_group_id group_in_whole_launch
