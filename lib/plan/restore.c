/* Reading a value that was overwritten in place, without rebuilding all of it. */
#include "base/numbers.h"
#include "plan/draft.h"

/* The indices first, first + step, ..., last, among which are all that a view reaches. */
struct lattice {
    int64_t first, last, step;
};

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static struct lattice lattice_of(int64_t offset, int rank, const int64_t *sizes, const int64_t *strides)
{
    struct lattice lattice = {offset, offset, 0};
    for (int axis = 0; axis < rank; axis++) {
        int64_t reach = strides[axis] * (sizes[axis] - 1);
        *(reach < 0 ? &lattice.first : &lattice.last) += reach;
        lattice.step = common_divisor(lattice.step, magnitude(strides[axis]));
    }
    return lattice;
}

static bool are_disjoint(struct lattice a, struct lattice b)
{
    int64_t step = common_divisor(a.step, b.step);
    return a.last < b.first || b.last < a.first || (step && (a.first - b.first) % step != 0);
}

/* `outer` has all its points. */
static bool contains(struct lattice outer, struct lattice inner)
{
    return outer.first <= inner.first && inner.last <= outer.last &&
           (!outer.step || (inner.step % outer.step == 0 && (inner.first - outer.first) % outer.step == 0));
}

struct value *clt__look_through_writes(const struct draft *draft, struct value *value, struct access *access)
{
    while (!value->buffer && value->recipe->op == OP_PATCH && value->recipe->restores &&
           value->recipe->input_count == 2) {
        const struct recipe *patch = value->recipe;
        const struct input *base = &patch->inputs[0];
        struct lattice region = lattice_of(base->offset, patch->rank, patch->shape, base->strides);
        struct lattice read = lattice_of(access->offset, draft->axis_count, draft->sizes, access->strides);
        if (are_disjoint(region, read)) {
            value = base->value;
        } else if (patch->rank <= 1 && contains(region, read)) {
            /* The piece is the region's old elements, in order. */
            int64_t stride = patch->rank ? base->strides[0] : 1;
            access->offset = (access->offset - base->offset) / stride;
            for (int axis = 0; axis < draft->axis_count; axis++)
                access->strides[axis] /= stride;
            value = patch->inputs[1].value;
        } else {
            break;
        }
    }
    return value;
}
