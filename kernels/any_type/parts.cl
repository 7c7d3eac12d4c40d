/* Ends a product that has no fused work as matmul/finish.cl does: adds `count` arrays of unrounded sums, in
 * the same order, and rounds once. */

#include "any_type/elements.cl"

kernel void join_parts(global uchar *result, struct stored type, global const E *parts, int count, SPREAD_PARAMETERS)
{
    FOR_UNITS(at) {
        E sum = parts[at];
        for (int part = 1; part < count; part++)
            sum += parts[part * total + at];
        write_scalar(result, at, type, sum);
    }
}
