/* Seeded random numbers. With a tensor for the draw they are those of ../0.1/draws.c, and so are dropout's.
 */
#include "../expect.h"

#define SEED 0x0123456789abcdef
#define DRAW 0x100000007
#define STREAM s, SEED, clt_int(s, DRAW)

int main(void)
{
    s = clt_open(NULL);
    clt_dims three = CLT_DIMS(3);
    IS_EXACTLY(clt_random_bits_at(STREAM, CLT_U32, three), uint32_t, 3150298329, 1242322022, 2874486235);
    IS_EXACTLY(clt_random_uniform_at(STREAM, CLT_F32, three, -1, 3), float, 0x1.ef16fp0F, 0x1.418a8p-3F,
               0x1.ad54b4p0F);
    IS(clt_random_normal_at(STREAM, CLT_F32, three, 1, 2), "float32 3", 0.61558175, 2.52702236, 0.47261131);
    IS(clt_random_integers_at(STREAM, CLT_I32, three, clt_int(s, -5), clt_int(s, 999), true), "int32 3", 285,
       294, 258);
    IS(clt_random_permutation_at(STREAM, 8), "int64 8", 6, 2, 0, 1, 4, 3, 7, 5);
    IS(clt_dropout(s, FLOATS(1, 2, 3), 0.5, SEED, DRAW), "float32 3", 2, 0, 6);
    IS(clt_dropout_at(s, FLOATS(1, 2, 3), 0.7, SEED, clt_int(s, DRAW)), "float32 3", 1 / 0.3, 0, 0);
    return finish();
}
