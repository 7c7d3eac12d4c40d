/* The table of calls.h, from the list that build-aux/list-calls makes of the headers. */
#include "calls/calls.h"

#define ARGUMENT(position, type) *(type *)&in[position]
#define RETURNS(type) *(type *)out =
#define RETURNS_NOTHING

#define CALL(name, result, returns, arguments, ...)            \
    static void call_##name(union datum *in, union datum *out) \
    {                                                          \
        (void)in, (void)out;                                   \
        returns name arguments;                                \
    }
#include "calls.def"

const struct call calls[] = {
#define CALL(name, result, returns, arguments, count, ...) {#name, result, call_##name, count, {__VA_ARGS__}},
#include "calls.def"
};

const int call_count = sizeof calls / sizeof *calls;
