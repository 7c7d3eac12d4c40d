/* Seeded random numbers, as 0.1 drew them. Both halves of the seed and of the draw count. */
#include "../expect.h"

#define STREAM s, 0x0123456789abcdef, 0x100000007

int main(void)
{
    s = clt_open(NULL);
    clt_dims three = CLT_DIMS(3);
    IS_EXACTLY(clt_random_bits(STREAM, CLT_U32, three), uint32_t, 3150298329, 1242322022, 2874486235);
    IS_EXACTLY(clt_random_bits(STREAM, CLT_U64, three), uint64_t, 5335732458740890841, 5488526718884195803,
               4839557666340006424);
    IS_EXACTLY(clt_random_uniform(STREAM, CLT_F32, three, -1, 3), float, 0x1.ef16fp0F, 0x1.418a8p-3F,
               0x1.ad54b4p0F);
    IS(clt_random_normal(STREAM, CLT_F32, three, 1, 2), "float32 3", 0.61558175, 2.52702236, 0.47261131);
    IS(clt_random_integers(STREAM, CLT_I32, three, -5, 1000), "int32 3", 285, 294, 258);
    IS_EXACTLY(clt_random_integers(STREAM, CLT_I64, three, INT64_MIN / 2, INT64_MAX / 2 + 12346), int64_t,
               -1943819789056938913, -1867422658985286330, -2191907185257381454);
    IS(clt_random_permutation(STREAM, 8), "int64 8", 6, 2, 0, 1, 4, 3, 7, 5);
    return finish();
}
