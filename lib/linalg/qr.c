/* The QR factorization. */
#include "linalg/on_host.h"
#include "linalg/rules.h"

/* Scaling a column changes no reflector, and only that column of R. */
clt_tensor *clt__householder(clt_scope *s, const struct stack *stack, struct reflectors *q)
{
    int64_t count = stack->count, m = stack->rows, n = stack->columns, k = smaller(m, n);
    clt_tensor *units = clt__unit_of(s, stack->matrices, CLT_DIMS(1));
    clt_tensor *scaled = clt_divide(s, stack->matrices, units), *results[3];
    struct output outputs[] = {{stack->dtype, CLT_DIMS(count, n, m)},
                               {stack->dtype, CLT_DIMS(count, k, m)},
                               {stack->dtype, CLT_DIMS(count, 1, k)}};
    clt__routine_results(s, &(struct routine_use){&clt__householder_routine, 1, &scaled, 3, outputs, NULL, 0},
                         results);
    *q = (struct reflectors){turned(s, results[1]), results[2]};
    return clt_triu(s, clt_multiply(s, first_along(s, turned(s, results[0]), 1, k), units), 0);
}

clt_tensor *clt__reflect(clt_scope *s, struct reflectors q, clt_tensor *z, struct reflected zeros)
{
    clt_tensor *shaped = turned(s, z);
    return shaped ? turned(s, clt__routine(s, &clt__reflect_routine, z->dtype, clt_shape_of(shaped), 3,
                                           (clt_tensor *[]){q.vectors, q.taus, z}, &zeros, sizeof zeros))
                  : NULL;
}

static void factor_in_blocks(clt_scope *s, const struct stack *stack, struct qr_form form,
                             clt_tensor **results)
{
    struct reflectors q;
    clt_tensor *r = clt__householder(s, stack, &q);
    clt_tensor *start = clt__identities(s, stack->dtype, stack->count, stack->rows, form.q_columns);
    int64_t k = smaller(stack->rows, stack->columns);
    if (form.positive) {
        clt_tensor *is_negative = clt_less(s, clt_real(s, clt_diagonal(s, r, 0, 1, 2)), clt_int(s, 0));
        is_negative =
            clt_pad(s, is_negative, CLT_DIMS(0), CLT_DIMS(0, form.q_columns - k), CLT_PAD_CONSTANT, NULL);
        start = clt_where(s, clt_expand_dims(s, is_negative, CLT_DIMS(1)), clt_negative(s, start), start);
    }
    results[0] = clt__reflect(s, q, start, (struct reflected){form.q_columns, true});
    results[1] = form.r_rows > k
                     ? clt_pad(s, r, CLT_DIMS(0), CLT_DIMS(0, form.r_rows - k, 0), CLT_PAD_CONSTANT, NULL)
                     : r;
}

void clt__qr(clt_scope *s, const struct stack *stack, struct qr_form form, clt_tensor **results)
{
    int64_t count = stack->count, m = stack->rows, n = stack->columns;
    struct output outputs[] = {{stack->dtype, CLT_DIMS(count, m, form.q_columns)},
                               {stack->dtype, CLT_DIMS(count, form.r_rows, n)}};
    if (clt_error(s) || stack->matrices->size == 0 || !(form.q_columns || form.r_rows)) {
        results[0] = clt__identities(s, stack->dtype, count, m, form.q_columns);
        results[1] = clt_zeros(s, stack->dtype, outputs[1].shape);
    } else if (!form.positive && clt__suits_lapack(s, stack, form.q_columns)) {
        clt__qr_on_host(s, stack, form, results);
    } else if (clt__is_small(clt__target(s), SMALL_QR, stack->dtype, m, n, form.q_columns)) {
        int first = !form.q_columns, wanted = !!form.q_columns + !!form.r_rows;
        results[0] = results[1] = NULL;
        clt__routine_results(s,
                             &(struct routine_use){&clt__small_qr_routine, 1, &stack->matrices, wanted,
                                                   outputs + first, &form, sizeof form},
                             results + first);
    } else {
        factor_in_blocks(s, stack, form, results);
    }
}

clt_status clt_qr(clt_scope *s, clt_tensor *x, bool complete, clt_tensor **q, clt_tensor **r)
{
    clt_tensor *results[2] = {NULL};
    struct stack stack;
    bool entered = ENTER(s, x);
    if (entered && clt__as_stack(s, x, &stack)) {
        int64_t inner = complete ? stack.rows : smaller(stack.rows, stack.columns);
        bool taped = clt__begin_rule(s, 1, &stack.matrices);
        clt__qr(s, &stack, (struct qr_form){q || taped ? inner : 0, r || taped ? inner : 0, false}, results);
        if (taped)
            end_factoring(s, &clt__qr_rule, &stack, 2, results);
        for (int i = 0; i < 2; i++)
            results[i] = clt__unstacked(s, &stack, results[i]);
    }
    return clt__hand_out(s, entered, 2, results, (clt_tensor * *[]){q, r});
}
