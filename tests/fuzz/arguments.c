/* Arguments from the bytes of an input. */
#include "arguments.h"

#include <float.h>
#include <limits.h>
#include <math.h>

clt_tensor *take_tensor(struct sequence *sequence)
{
    int choice = take_choice(sequence->input, 256);
    return choice < 254 ? sequence->slots[choice % SLOTS] : choice == 254 ? sequence->foreign : NULL;
}

int64_t take_integer(struct sequence *sequence)
{
    static const int64_t edges[] = {INT64_MAX, INT64_MIN, INT64_MIN + 1, INT64_MAX - 1, INT_MIN,
                                    INT_MAX,   33,        1000};
    int choice = take_choice(sequence->input, 256);
    if (choice < 192)
        return choice % 12 < 8 ? choice % 12 : 7 - choice % 12;
    if (choice < 248)
        return (INT64_C(1) << take_choice(sequence->input, 63)) + choice % 3 - 1;
    return edges[choice - 248];
}

int take_axis(struct sequence *sequence)
{
    int64_t axis = take_integer(sequence);
    return axis < INT_MIN ? INT_MIN : axis > INT_MAX ? INT_MAX : (int)axis;
}

double take_real(struct sequence *sequence)
{
    static const double edges[] = {NAN, INFINITY, -INFINITY, DBL_MAX, -DBL_MAX, DBL_MIN, -0.0, 0.5, 1e-9};
    int choice = take_choice(sequence->input, 2 * COUNT_OF(edges));
    return choice < COUNT_OF(edges) ? (double)take_integer(sequence) : edges[choice - COUNT_OF(edges)];
}

clt_dims take_dims(struct sequence *sequence)
{
    static const int rare[] = {-1, -1, -1, -2, 8, CLT_MAX_RANK - 1, CLT_MAX_RANK, CLT_MAX_RANK + 1};
    int choice = take_choice(sequence->input, 256);
    clt_dims dims = {.count = choice < 224 ? choice % 4 : rare[choice % COUNT_OF(rare)]};
    for (int i = 0; i < dims.count && i < CLT_MAX_RANK; i++)
        dims.at[i] = i < 8 ? take_integer(sequence) : 1;
    return dims;
}

clt_dtype take_dtype(struct sequence *sequence)
{
    return (clt_dtype)(take_choice(sequence->input, CLT_C128 + 4) - 2);
}

int take_tensors(struct sequence *sequence)
{
    int count = take_choice(sequence->input, MOST_LISTED + 2) - 1;
    for (int i = 0; i < count; i++)
        sequence->listed[i] = take_tensor(sequence);
    return count;
}

int take_subscripts(struct sequence *sequence)
{
    int count = take_choice(sequence->input, MOST_LISTED + 2) - 1;
    for (int i = 0; i < count; i++) {
        clt_subscript *subscript = &sequence->subscripts[i];
        subscript->kind = (clt_subscript_kind)take_choice(sequence->input, 7);
        subscript->start = take_integer(sequence);
        subscript->stop = take_integer(sequence);
        subscript->step = take_integer(sequence);
        subscript->tensor = take_tensor(sequence);
    }
    return count;
}
