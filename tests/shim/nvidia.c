/* Posing as an NVIDIA device with tensor cores. No other driver compiles their kernels, so a plain loop
 * stands in for each, with the same parameters and pieces of work. It takes f32 and f64. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "parts.h"

/* Both kernels include this file first of those with PTX in them. */
#define FIRST_PTX "#line 1 \"matmul/strips.cl\""
#define PTX_START "//\n// Posed\n//\n\n.version "
#define PTX_END ".address_size 64\n"

static const char stand_in[] =
    "#if REFUSED\n"
    "#error too large a tile\n"
    "#endif\n"
    "kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))\n"
    "       void multiply(global const S *a, global const S *b, struct tiling t, global E *trial_sums,\n"
    "#ifndef WARP_M\n"
    "                     global uint *maps,\n"
    "#endif\n"
    "                     RESULT_PARAMETERS)\n"
    "{\n"
    "    for (uint number = get_group_id(0); number < t.pieces; number += get_num_groups(0)) {\n"
    "        const struct piece piece = piece_at(&t, number);\n"
    "        for (int i = get_local_id(0); i < TILE_M * TILE_N; i += GROUP) {\n"
    "            const int row = piece.row + i / TILE_N, column = piece.column + i % TILE_N;\n"
    "            if (row >= t.m || column >= t.n)\n"
    "                continue;\n"
    "            global const S *x = a + start_of(&t.a, &piece, row), *y = b + start_of(&t.b, &piece, "
    "column);\n"
    "            E sum = WRONG && i == TILE_N + 1;\n"
    "            for (int j = 0; j < piece.depth; j++)\n"
    "                sum += x[A_ALONG_K ? j : j * t.a.inner_stride] * y[B_ALONG_K ? j : j * "
    "t.b.inner_stride];\n"
    "            const long at = piece.matrix + (long)row * t.n + column;\n"
    "            if (trial_sums)\n"
    "                trial_sums[at] = sum;\n"
    "            else\n"
    "                EMIT_ONE(at, sum);\n"
    "        }\n"
    "    }\n"
    "}\n";

void shim_stand_in(char **source, size_t *length)
{
    const struct nvidia_pose *pose = &shim_pose.nvidia;
    char *real = *source, *cut = pose->capability ? strstr(real, FIRST_PTX) : NULL;
    if (!cut)
        return;
    FILE *stream = open_memstream(source, length);
    fprintf(stream, "%.*s" STAND_IN "\n", (int)(cut - real), real);
    fprintf(stream, "#define FROM_TILE(least) (least && TILE_M * TILE_N >= least)\n");
    fprintf(stream, "#define REFUSED FROM_TILE(%d)\n", pose->refuses_from);
    fprintf(stream, "#define WRONG (FROM_TILE(%d) || (FUSED && %d))\n%s", pose->wrong_from,
            pose->wrong_if_fused, stand_in);
    fclose(stream);
    free(real);
}

char *shim_posed_ptx(cl_program program)
{
    const struct nvidia_pose *pose = &shim_pose.nvidia;
    size_t size = 0;
    if (!pose->capability || REAL(clGetProgramInfo)(program, CL_PROGRAM_SOURCE, 0, NULL, &size))
        return NULL;
    char *source = calloc(size + 1, 1), *ptx = NULL;
    REAL(clGetProgramInfo)(program, CL_PROGRAM_SOURCE, size, source, NULL);
    if (strstr(source, STAND_IN) &&
        asprintf(&ptx, PTX_START "%s\n.target sm_%d\n" PTX_END "%s", pose->ptx, pose->capability, source) < 0)
        abort();
    free(source);
    return ptx;
}

const char *shim_source_in_ptx(const unsigned char *binary, size_t size)
{
    bool posed = size > strlen(PTX_START) && memcmp(binary, PTX_START, strlen(PTX_START)) == 0;
    return posed ? strstr((const char *)binary, PTX_END) + strlen(PTX_END) : NULL;
}
