/* Plain loops that stand in for the kernels of attention on tensor cores, with the same parameters and tasks.
 * They take bf16, with no mask, lengths, shares or grouped heads. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "parts.h"

#define FIRST_PTX "#line 1 \"attention/panels.cl\""

/* The one instruction that the portable kernels have too, and the same rounding in C. */
#define PTX_ROUNDING "asm(\"cvt.rn.bf16.f32 %0, %1;\" : \"=h\"(out.lane[i]) : \"f\"(in.lane[i]))"
#define C_ROUNDING "out.lane[i] = (as_uint(in.lane[i]) + 0x7fff + (as_uint(in.lane[i]) >> 16 & 1)) >> 16"

static const char stand_in[] =
    "#define AT(array, place) FN(decode)((VECTOR(S))((array)[place])).s0\n"
    "#define PUT(array, place, x) ((array)[place] = FN(encode)((T)((x) + (WRONG && row == 9 && i == "
    "1))).s0)\n"
    "#define FOR_OWN_ROWS for (int row = get_local_id(0); row < task.rows; row += GROUP)\n"
    "E dot_of(global const S *a, global const S *b, int size) {\n"
    "    E sum = 0;\n"
    "    for (int i = 0; i < size; i++)\n"
    "        sum += AT(a, i) * AT(b, i);\n"
    "    return sum;\n"
    "}\n"
    "#if !GIVES\n"
    "KERNEL attend(PARAMETERS) {\n"
    "    const struct task task = task_at(&g, lengths, get_group_id(0));\n"
    "    FOR_OWN_ROWS {\n"
    "        const int2 seen = seen_by(&g, &task, row);\n"
    "        E total = 0, sums[VALUE_SIZE] = {0};\n"
    "        for (int key = seen.x; key < seen.y; key++) {\n"
    "            global const S *line = k + head_at(&g.k, &task) + key * g.k.line;\n"
    "            const E weight = exp(scale * dot_of(q + row_at(&g.q, &g, &task, row), line, SIZE));\n"
    "            total += weight;\n"
    "            for (int i = 0; i < VALUE_SIZE; i++)\n"
    "                sums[i] += weight * AT(v, head_at(&g.v, &task) + key * g.v.line + i);\n"
    "        }\n"
    "        const struct outlet to = OUTLET(task, row);\n"
    "        emit_total(&to, 0, total);\n"
    "        for (int i = 0; i < VALUE_SIZE; i++)\n"
    "            PUT(to.result, i, sums[i] * reciprocal_of(total));\n"
    "    }\n"
    "}\n"
    "#else\n"
    "KERNEL differentiate(PARAMETERS) {\n"
    "    const struct task task = task_at(&g, lengths, get_group_id(0));\n"
    "    FOR_OWN_ROWS {\n"
    "        const int2 seen = seen_by(&g, &task, row);\n"
    "        const struct pairs own = BY_PASS(QUERIES_FROM, KEYS_FROM)(task.head, task.first_row + row);\n"
    "        E first[SIZE] = {0}, second[VALUE_SIZE] = {0};\n"
    "        if (GIVES_DQ) {\n"
    "            const float2 query = start_query(logsumexp, &more, &task, row);\n"
    "            leave_statistics(statistics, &g, &task, row, query.x * M_LOG2E_F,\n"
    "                             query.y + seed_dot_result(seed, result, &more, &task, row, 0, 1), 1);\n"
    "        }\n"
    "        for (struct step step = {task.head, seen.x}; step.column < seen.y; step.column++) {\n"
    "            const struct pairs other = COLUMNS_OF(step);\n"
    "            const int query = BY_PASS(task.first_row + row, step.column);\n"
    "#define OF_QUERY(which) statistics[statistic_at(&g, &task, task.head, which, query)]\n"
    "            const E weight = exp(scale * dot_of(own.first, other.first, SIZE) - OF_QUERY(SHIFTS) / "
    "M_LOG2E_F);\n"
    "            const E slope = dot_of(own.second, other.second, VALUE_SIZE) - OF_QUERY(MEAN_SLOPES);\n"
    "            for (int i = 0; i < SIZE; i++)\n"
    "                first[i] += scale * weight * slope * AT(other.first, i);\n"
    "            for (int i = 0; i < VALUE_SIZE; i++)\n"
    "                second[i] += weight * AT(other.second, i);\n"
    "        }\n"
    "        for (int i = 0; i < SIZE; i++)\n"
    "            PUT(FIRST_GRADIENT(row), i, first[i]);\n"
    "        for (int i = 0; GIVES_DV && i < VALUE_SIZE; i++)\n"
    "            PUT(SECOND_GRADIENT(row), i, second[i]);\n"
    "    }\n"
    "}\n"
    "#endif\n";

void shim_stand_in_for_attention(char **source, size_t *length)
{
    const struct nvidia_pose *pose = &shim_pose.nvidia;
    char *real = *source, *rounding = pose->capability ? strstr(real, PTX_ROUNDING) : NULL;
    if (!rounding)
        return;
    const char *rest = rounding + strlen(PTX_ROUNDING), *cut = strstr(rest, FIRST_PTX);
    FILE *stream = open_memstream(source, length);
    fprintf(stream, "%.*s%s", (int)(rounding - real), real, C_ROUNDING);
    if (cut)
        fprintf(stream, "%.*s" STAND_IN "\n#define WGMMA %d\n#define WRONG (%s)\n%s", (int)(cut - rest), rest,
                strstr(rest, "attention/wgmma.cl") != NULL,
                pose->wrong_attention ? pose->wrong_attention : "0", stand_in);
    else
        fputs(rest, stream);
    fclose(stream);
    free(real);
}
