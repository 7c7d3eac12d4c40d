/* The portable kernels of attention, just past the edges of their tiles and blocks. */
#include "watch.h"

#include "../attention_model.h"

TEST_TUNED(attention_of_many_queries)
{
    ASSERT_ATTENTION(s, CLT_F32, 1, 1, 1, 65, pose.gpu ? 65 : 97, 4, 5, .window = 40);
    ASSERT_LAUNCHED(pose.gpu ? "attend of attention/tiles_gpu.cl" : "attend of attention/tiles_cpu.cl");
}

TEST_TUNED(attention_of_few_queries_with_split_keys)
{
    ASSERT_ATTENTION(s, CLT_F32, 1, 1, 2, 1, pose.gpu ? 513 : 2049, 3, 4, .mask = BOOLS_BY_ITEM,
                     .has_lengths = true);
    ASSERT_LAUNCHED("merge of attention/merge.cl");
}

/* First the keys, and then the queries, are just past the edge of a tile. */
TEST_TUNED(the_gradient_of_attention)
{
    int lines = pose.gpu ? 65 : 97;
    ASSERT_ATTENTION(s, CLT_F32, 1, 1, 2, 5, lines, 4, 5, .mask = F32_BY_KEY, .window = 99,
                     .seeds = SEEDED_BOTH);
    ASSERT_ATTENTION(s, CLT_F32, 1, 1, 1, lines, 9, 4, 5, .mask = F32_BY_KEY, .has_lengths = true,
                     .seeds = SEEDED_RESULT);
    ASSERT_LAUNCHED(pose.gpu ? "differentiate of attention/gradient_gpu.cl"
                             : "differentiate of attention/gradient_cpu.cl");
}
