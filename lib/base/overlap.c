/* Whether two views of one storage share an element. The exact question is NP-hard, so this looks only for a
 * modulus under which their indices fall in separate ranges. */
#include "base/overlap.h"

#include "base/numbers.h"

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* A range that has an index congruent to each of the view's. With no modulus, the indices themselves. */
static struct span span_modulo(const struct view *view, int64_t modulus)
{
    struct span span = {view->offset, view->offset};
    for (int axis = 0; axis < view->rank; axis++) {
        int64_t stride = view->axes[axis].stride;
        int64_t reach = (modulus ? stride % modulus : stride) * (view->axes[axis].size - 1);
        *(reach < 0 ? &span.first : &span.last) += reach;
    }
    return span;
}

static bool are_apart_modulo(const struct view *a, const struct view *b, int64_t modulus)
{
    if (modulus < 2)
        return false;
    struct span left = span_modulo(a, modulus), right = span_modulo(b, modulus);
    int64_t gap = (right.first - left.first) % modulus;
    gap += gap < 0 ? modulus : 0;
    return gap > left.last - left.first && gap + (right.last - right.first) < modulus;
}

bool clt__may_overlap(const struct view *a, const struct view *b)
{
    struct span left = span_modulo(a, 0), right = span_modulo(b, 0);
    if (left.last < right.first || right.last < left.first)
        return false;
    int64_t divisor = 0;
    for (int i = 0; i < a->rank + b->rank; i++) {
        struct axis axis = i < a->rank ? a->axes[i] : b->axes[i - a->rank];
        if (axis.size == 1)
            continue;
        if (are_apart_modulo(a, b, magnitude(axis.stride)))
            return false;
        divisor = common_divisor(divisor, magnitude(axis.stride));
    }
    return !are_apart_modulo(a, b, divisor);
}
