/* Where a sum by keys goes: into a new result, or onto what its place holds. */

#define DELIVERY_PARAMETERS long result_offset, int updates

#define DELIVER(at, sum) deliver(result + result_offset + (at), sum, updates)

/* Where there is nothing to add, even a zero keeps its sign. */
INLINE void deliver(global T *place, T sum, int updates)
{
    if (!updates)
        *place = sum;
    else if (sum != 0)
        *place += sum;
}
