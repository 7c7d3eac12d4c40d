/* Random cases of attention. */
#include "attention_model.h"

#include "scope/call.h"

/* What a program is built for. Everything else is drawn at random, and needs none. */
static const struct attention_case forms[] = {
    {CLT_F32, .sharing = 1, .size = 64, .value_size = 64},
    {CLT_BF16, .sharing = 3, .size = 40, .value_size = 72, .mask = FLOATS_BY_HEAD},
    {CLT_F64, .sharing = 2, .size = 7, .value_size = 19, .mask = F32_BY_KEY},
    {CLT_F16, .sharing = 1, .size = 64, .value_size = 64},
    {CLT_BF16, .sharing = 8, .size = 128, .value_size = 128},
    {CLT_F16, .sharing = 2, .size = 96, .value_size = 8, .mask = BOOLS_BY_ITEM},
    {CLT_BF16, .sharing = 1, .size = 256, .value_size = 256, .mask = F32_BY_KEY},
    {CLT_F16, .sharing = 1, .size = 192, .value_size = 128},
    {CLT_F32, .sharing = 5, .size = 1, .value_size = 255, .mask = BOOLS_BY_ITEM},
    {CLT_F16, .sharing = 4, .size = 20, .value_size = 12, .mask = FLOATS_BY_HEAD},
};

static struct attention_case random_case(struct attention_case c, uint64_t seed, int layouts)
{
    uint64_t state = c.seed = seed;
    bool few = seed % 2;
    c.batch = (int)random_between(&state, 1, 2);
    c.key_heads = (int)random_between(&state, 1, 2);
    c.queries = (int)random_between(&state, 1, few ? 2 : 200 / c.sharing);
    c.keys = (int)random_between(&state, 1, random_bits(&state) % 3 ? 300 : few ? 5000 : 1200);
    c.layout = (enum test_layout)random_between(&state, 0, layouts - 1);
    c.causal = random_bits(&state) % 2;
    c.has_lengths = random_bits(&state) % 2;
    c.window = random_bits(&state) % 3 ? 0 : (int)random_between(&state, 1, c.keys + 2);
    c.scale = random_bits(&state) % 3 ? 0 : -0.125;
    return c;
}

void check_random_attention(clt_scope *s, int quick_forms, int cases, enum test_seeds seeds)
{
    bool all = (clt__target(s)->gpu_schedule && !clt__target(s)->device.cpu) || test_scale() > 1;
    for (int i = 0; i < (all ? COUNT_OF(forms) : quick_forms); i++) {
        if (forms[i].dtype == CLT_F64 && !has_dtype(s, CLT_F64))
            continue;
        for (uint64_t seed = first_seed(); seed < first_seed() + (uint64_t)(cases * test_scale()); seed++) {
            struct attention_case c =
                random_case(forms[i], 1000 * (uint64_t)i + seed, all && !i ? TEST_LAYOUTS : UNALIGNED);
            c.seeds = seeds && seed / 2 % 2 ? SEEDED_BOTH : seeds;
            assert_attention(HERE, s, &c);
            clt_clear(s);
        }
    }
}
