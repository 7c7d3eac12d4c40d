/* A draft's iteration space, and carrying an access through a recipe to its inputs. */
#include <string.h>

#include "base/numbers.h"
#include "plan/draft.h"

int clt__add_axis(struct draft *draft, int64_t size, enum role role)
{
    int axis = draft->axis_count++;
    draft->sizes[axis] = size;
    draft->roles[axis] = role;
    for (int t = 0; t < draft->term_count; t++)
        draft->terms[t].access.strides[axis] = 0;
    return axis;
}

int64_t clt__role_size(const struct draft *draft, enum role role)
{
    int64_t size = 1;
    for (int axis = 0; axis < draft->axis_count; axis++)
        if (draft->roles[axis] == role)
            size *= draft->sizes[axis];
    return size;
}

int64_t clt__repeats(const struct draft *draft, const struct access *access, enum role role)
{
    int64_t repeats = 1;
    for (int axis = 0; axis < draft->axis_count; axis++)
        if (draft->roles[axis] == role && access->strides[axis] == 0)
            repeats *= draft->sizes[axis];
    return repeats;
}

bool clt__moves_on(const struct draft *draft, const struct access *access, enum role role)
{
    for (int axis = 0; axis < draft->axis_count; axis++)
        if (draft->roles[axis] == role && access->strides[axis] != 0)
            return true;
    return false;
}

bool clt__same_access(const struct draft *draft, const struct access *a, const struct access *b)
{
    return a->offset == b->offset &&
           memcmp(a->strides, b->strides, (size_t)draft->axis_count * sizeof(int64_t)) == 0;
}

struct span clt__access_span(const struct draft *draft, const struct access *access)
{
    struct span span = {access->offset, access->offset};
    for (int axis = 0; axis < draft->axis_count; axis++) {
        int64_t reach = access->strides[axis] * (draft->sizes[axis] - 1);
        *(reach < 0 ? &span.first : &span.last) += reach;
    }
    return span;
}

bool clt__is_out_of_range(const struct draft *draft, const struct access *access, const struct value *value)
{
    struct span span = clt__access_span(draft, access);
    return span.first < 0 || span.last >= value->size;
}

double clt__evaluations(const struct draft *draft, const struct term *term)
{
    const struct access *access = &term->access;
    double count = (double)clt__role_size(draft, ROLE_OUTER) * term->branch.share;
    if (clt__moves_on(draft, access, ROLE_ROW) || clt__moves_on(draft, access, ROLE_SERIAL))
        count *= (double)clt__role_size(draft, ROLE_ROW);
    for (int axis = 0; axis < draft->axis_count; axis++)
        if (draft->roles[axis] == ROLE_SERIAL && access->strides[axis])
            count *= (double)draft->sizes[axis];
    return count;
}

static void split_access(struct access *access, int count, int axis, int64_t inner)
{
    for (int a = count; a > axis; a--)
        access->strides[a] = access->strides[a - 1];
    access->strides[axis] *= inner;
}

/* Replaces an axis by two, of which the second has `inner` points. */
static bool split_axis(struct draft *draft, struct access *domain, int axis, int64_t inner)
{
    if (draft->roles[axis] == ROLE_SERIAL || draft->sizes[axis] % inner != 0 ||
        draft->axis_count >= MAX_AXES - 8)
        return false;
    int count = draft->axis_count++;
    split_access(domain, count, axis, inner);
    for (int t = 0; t < draft->term_count; t++)
        split_access(&draft->terms[t].access, count, axis, inner);
    for (int a = count; a > axis; a--) {
        draft->sizes[a] = draft->sizes[a - 1];
        draft->roles[a] = draft->roles[a - 1];
    }
    draft->sizes[axis] /= inner;
    draft->sizes[axis + 1] = inner;
    return true;
}

enum outcome {
    LINEAR,
    SPLIT,
    NOT_LINEAR
};

/* Divides the index `rest` by `length`, and gives the remainder as `coordinate`. Both are linear as long as
 * the remainder never carries. */
static enum outcome divide(struct draft *draft, struct access *domain, struct access *rest, int64_t length,
                           struct access *coordinate)
{
    coordinate->offset = rest->offset % length;
    rest->offset /= length;
    int64_t least = coordinate->offset, most = least;
    for (int axis = 0; axis < draft->axis_count; axis++) {
        int64_t stride = rest->strides[axis], step = stride % length;
        int64_t reach = step * (draft->sizes[axis] - 1);
        if (magnitude(reach) >= length)
            return length % step == 0 && split_axis(draft, domain, axis, length / magnitude(step))
                       ? SPLIT
                       : NOT_LINEAR;
        coordinate->strides[axis] = step;
        rest->strides[axis] = stride / length;
        *(reach < 0 ? &least : &most) += reach;
    }
    return least >= 0 && most < length ? LINEAR : NOT_LINEAR;
}

/* Under a guard the first coordinate may go far beyond the recipe's shape, and an input's index with it. */
static bool would_overflow(const struct draft *draft, const struct recipe *recipe, const struct access *first)
{
    struct span span = clt__access_span(draft, first);
    int64_t excess = larger(-span.first, span.last - (recipe->shape[0] - 1));
    for (int i = 0; excess > 0 && i < recipe->input_count; i++)
        if (magnitude(recipe->inputs[i].strides[0]) > INT64_MAX / 256 / excess)
            return true;
    return false;
}

static enum outcome try_inputs(struct draft *draft, const struct recipe *recipe, struct access *domain,
                               struct access *inputs)
{
    int count = draft->axis_count;
    struct access rest, remainder;
    rest.offset = domain->offset;
    for (int axis = 0; axis < count; axis++)
        rest.strides[axis] = domain->strides[axis];
    for (int i = 0; i < recipe->input_count; i++) {
        inputs[i].offset = recipe->inputs[i].offset;
        memset(inputs[i].strides, 0, (size_t)count * sizeof(int64_t));
    }
    for (int d = recipe->rank - 1; d >= 0; d--) {
        enum outcome outcome = d ? divide(draft, domain, &rest, recipe->shape[d], &remainder) : LINEAR;
        if (outcome != LINEAR)
            return outcome;
        if (!d && draft->has_guards && would_overflow(draft, recipe, &rest))
            return NOT_LINEAR;
        const struct access *coordinate = d ? &remainder : &rest;
        for (int i = 0; i < recipe->input_count; i++) {
            int64_t stride = recipe->inputs[i].strides[d];
            inputs[i].offset += coordinate->offset * stride;
            for (int axis = 0; axis < count; axis++)
                inputs[i].strides[axis] += coordinate->strides[axis] * stride;
        }
    }
    return LINEAR;
}

bool clt__access_inputs(struct draft *draft, const struct recipe *recipe, struct access *domain,
                        struct access *inputs)
{
    enum outcome outcome;
    do
        outcome = try_inputs(draft, recipe, domain, inputs);
    while (outcome == SPLIT);
    return outcome == LINEAR;
}
