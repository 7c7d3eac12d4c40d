/* How an operation tells the tapes of its own gradient.
 *
 * The primitives of scope/record.h have rules, so a composition of them needs none. One that has a better
 * rule, or that uses a routine, puts its work between these two calls:
 *
 *     bool taped = clt__begin_rule(s, 1, &x);
 *     clt_tensor *y = ...;
 *     if (taped)
 *         clt__end_rule(s, &(struct rule_use){&rule, {1, &x}, {1, &y}, .saved = {1, &y}});
 *
 * A gradient that reaches a routine which no rule covers fails, with the name of the call. */
#ifndef CLT_SCOPE_RULE_H
#define CLT_SCOPE_RULE_H

#include "scope/call.h"

/* What a rule gets and gives. It works with ordinary operations, and writes to none of these tensors. */
struct pullback {
    const void *parameters;
    clt_tensor *const *saved; /* with the shapes and elements that they had, and perhaps other strides */

    /* The gradient of each output, in its shape and type. NULL stands for zeros, and not all are NULL. Of a
     * complex number it is d/d(real) + i d/d(imaginary), so a linear map's rule is its conjugate transpose.
     */
    clt_tensor *const *seeds;

    /* The rule sets the gradient of each input that is wanted, or leaves NULL for zeros. It has the input's
     * shape, or one that the input broadcasts to, and any float type. The caller sums and converts it. It
     * costs least if its axes lie in memory in the order of the input's. */
    const bool *wanted;
    clt_tensor **gradients;
    int input_count, output_count, saved_count;
};

struct rule {
    void (*pull_back)(clt_scope *s, const struct pullback *p);

    /* It is a product or the like. The parameters' gradients so far are computed after it, so that what was
     * saved for them is freed. */
    bool is_costly;

    /* If not NULL: called for each copy of the parameters, when it is made and when it ends. */
    void (*retain)(const void *parameters);
    void (*release)(const void *parameters);
};

/* Any of them may be NULL. */
struct tensors {
    int count;
    clt_tensor **at;
};

/* For a list that is only read. */
static inline struct tensors tensors_of(int count, clt_tensor *const *list)
{
    return (struct tensors){count, (clt_tensor **)list};
}

struct rule_use {
    const struct rule *rule;
    struct tensors inputs;

    /* Tensors that the operation has made, or views of those. Integers and bools get no seed. One that shares
     * its storage with an input is replaced by a copy. */
    struct tensors outputs;

    /* A float that is no view of an input or an output makes the second derivative fail, by name. So list
     * every float operand among the inputs. */
    struct tensors saved;

    const void *parameters; /* are copied, to an address that is a multiple of 8 */
    size_t parameter_bytes;
};

/* Whether a tape is to record an operation on these tensors, of which any may be NULL. */
bool clt__is_taped(const clt_scope *s, int count, clt_tensor *const *inputs);

/* The same. If so, no tape records the scope's calls until clt__end_rule, which must follow, even after a
 * failure. In between, clt_is_watched still tells which inputs may want a gradient. */
bool clt__begin_rule(clt_scope *s, int count, clt_tensor *const *inputs);
void clt__end_rule(clt_scope *s, const struct rule_use *use);

/* `x`, or if a tape would follow it, a copy that none does. */
clt_tensor *clt__untaped(clt_scope *s, clt_tensor *x);

/* The elements of a gather or a write, in the terms of clt__gather. */
struct region_use {
    struct view view;
    bool adds;
    bool may_repeat; /* the offsets may name an element twice */
};

/* Ends such work, whose inputs were `x` and `value`, and which has written or added the one to the other. */
void clt__end_write_rule(clt_scope *s, clt_tensor *x, const struct region_use *use, clt_tensor *offsets,
                         clt_tensor *value);

/* Fails if a tape follows `x`, for a call that would lose track of it. */
bool clt__refuse_watched(clt_scope *s, const clt_tensor *x);

/* Tells the planner that a pending tensor will be read again, so that a kernel which computes it on its way
 * stores it too. Returns `x`. */
clt_tensor *clt__keep_when_computed(clt_scope *s, clt_tensor *x);

#endif
