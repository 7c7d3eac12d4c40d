/* GPT-2 in ordinary cltensor calls. Nothing here says where a kernel starts or ends: the library decides. */
#include "model.h"

#include <inttypes.h>
#include <stdlib.h>

#include "language/folder.h"

#define MOST_BLOCKS 1000

/* ---- The network. Activations have one row for each new token. */

static clt_tensor *linear(clt_scope *s, clt_tensor *x, struct affine layer)
{
    return clt_add(s, clt_matmul(s, x, layer.weight), layer.bias);
}

static clt_tensor *normalize(clt_scope *s, const struct gpt2 *gpt2, clt_tensor *x, struct affine norm)
{
    return clt_layer_norm(s, x, CLT_DIMS(-1), norm.weight, norm.bias, gpt2->epsilon);
}

/* From a part of the cache, the queries (0), keys (1) or values (2) as (heads, positions, size). */
static clt_tensor *by_head(clt_scope *s, clt_tensor *parts, int part)
{
    return clt_swapaxes(s, clt_select(s, parts, 1, part), 0, 1);
}

static clt_tensor *attend(clt_scope *s, const struct gpt2 *gpt2, const struct block *block, clt_tensor *x,
                          const struct positions *at)
{
    int64_t count = clt_length_of(x, 0), size = gpt2->width / gpt2->heads;
    clt_tensor *parts =
        clt_reshape(s, linear(s, x, block->attention_in), CLT_DIMS(count, 3, gpt2->heads, size));
    clt_tensor *fresh = clt_slice(s, block->cache, 0, 0, count, 1);
    clt_assign(s, fresh, parts);

    clt_tensor *seen = clt_slice(s, block->cache, 0, 0, at->reach, 1);
    clt_tensor *queries = by_head(s, fresh, 0), *keys = by_head(s, seen, 1), *values = by_head(s, seen, 2);
    clt_tensor *heads = clt_attention(s, queries, keys, values,
                                      &(clt_attention_options){.causal = true, .key_length = at->length});
    clt_tensor *joined = clt_reshape(s, clt_swapaxes(s, heads, 0, 1), CLT_DIMS(count, gpt2->width));
    return linear(s, joined, block->attention_out);
}

static clt_tensor *perceptron(clt_scope *s, const struct block *block, clt_tensor *x)
{
    return linear(s, clt_gelu_tanh(s, linear(s, x, block->perceptron_in)), block->perceptron_out);
}

static clt_tensor *predict(clt_scope *s, const struct model *model, clt_tensor *text,
                           const struct positions *at)
{
    const struct gpt2 *gpt2 = (const struct gpt2 *)model;
    clt_tensor *x = clt_take(s, gpt2->token_embeddings, clt_index(s, text, 1, &at->fresh), 0);
    x = clt_add(s, x, clt_index(s, gpt2->position_embeddings, 1, &at->fresh));

    /* New tokens take the first rows of the cache, where attention finds their queries in a replay too. The
     * order of the earlier ones does not matter, so the one that is in the way moves to the end. */
    if (clt_length_of(x, 0) < at->reach)
        clt_index_put(s, gpt2->caches, CLT_SUBSCRIPTS(CLT_ALL, at->fresh),
                      clt_slice(s, gpt2->caches, 1, 0, 1, 1));
    for (int i = 0; i < gpt2->block_count; i++) {
        const struct block *block = &gpt2->blocks[i];
        x = clt_add(s, x, attend(s, gpt2, block, normalize(s, gpt2, x, block->attention_norm), at));
        x = clt_add(s, x, perceptron(s, block, normalize(s, gpt2, x, block->perceptron_norm)));
    }
    clt_tensor *last = normalize(s, gpt2, clt_select(s, x, 0, -1), gpt2->final_norm);
    return clt_matmul(s, gpt2->token_embeddings, last);
}

/* ---- Loading */

struct loader {
    clt_scope *s;
    clt_file *file;
    clt_dtype dtype;
    char prefix[32]; /* of the names */
};

static clt_tensor *load_tensor(struct loader *loader, const char *layer, const char *kind)
{
    char name[80];
    snprintf(name, sizeof name, "%s%s.%s", loader->prefix, layer, kind);
    clt_scope *s = clt_nest(loader->s);
    clt_tensor *x = clt_file_load(s, loader->file, name);
    if (clt_dtype_of(x) != loader->dtype)
        x = clt_astype(s, x, loader->dtype);
    clt_prefetch(s, x);
    x = clt_keep(loader->s, x);
    clt_close(s);
    return x;
}

static struct affine load_affine(struct loader *loader, const char *layer)
{
    return (struct affine){load_tensor(loader, layer, "weight"), load_tensor(loader, layer, "bias")};
}

static void load_weights(struct loader *loader, struct gpt2 *gpt2)
{
    const char *root = clt_file_find(loader->file, "wte.weight") >= 0 ? "" : "transformer.";
    snprintf(loader->prefix, sizeof loader->prefix, "%s", root);
    gpt2->token_embeddings = load_tensor(loader, "wte", "weight");
    gpt2->position_embeddings = load_tensor(loader, "wpe", "weight");
    gpt2->final_norm = load_affine(loader, "ln_f");
    gpt2->model.vocabulary = clt_length_of(gpt2->token_embeddings, 0);
    gpt2->model.context = clt_length_of(gpt2->position_embeddings, 0);
    gpt2->width = clt_length_of(gpt2->position_embeddings, 1);
    if (gpt2->width % gpt2->heads)
        fail(loader->s, CLT_VALUE_ERROR, "%" PRId64 " heads do not divide the width, %" PRId64, gpt2->heads,
             gpt2->width);

    gpt2->caches = clt_empty(
        loader->s, loader->dtype,
        CLT_DIMS(gpt2->block_count, gpt2->model.context, 3, gpt2->heads, gpt2->width / gpt2->heads));
    for (int i = 0; i < gpt2->block_count; i++) {
        snprintf(loader->prefix, sizeof loader->prefix, "%sh.%d.", root, i);
        gpt2->blocks[i] = (struct block){.attention_norm = load_affine(loader, "ln_1"),
                                         .attention_in = load_affine(loader, "attn.c_attn"),
                                         .attention_out = load_affine(loader, "attn.c_proj"),
                                         .perceptron_norm = load_affine(loader, "ln_2"),
                                         .perceptron_in = load_affine(loader, "mlp.c_fc"),
                                         .perceptron_out = load_affine(loader, "mlp.c_proj"),
                                         .cache = clt_select(loader->s, gpt2->caches, 0, i)};
    }
}

/* The setting in which a model departs from what `predict` computes, or NULL. */
static const char *foreign_setting(const json_t *config)
{
    if (!has_text(config, "model_type", "gpt2"))
        return "model_type";
    if (!has_text(config, "activation_function", "gelu_new"))
        return "activation_function";
    if (!json_is_number(json_object_get(config, "layer_norm_epsilon")))
        return "layer_norm_epsilon";
    if (json_is_false(json_object_get(config, "scale_attn_weights")))
        return "scale_attn_weights";
    if (json_is_true(json_object_get(config, "scale_attn_by_inverse_layer_idx")))
        return "scale_attn_by_inverse_layer_idx";
    return json_is_false(json_object_get(config, "tie_word_embeddings")) ? "tie_word_embeddings" : NULL;
}

static bool read_configuration(clt_scope *s, struct gpt2 *gpt2, const char *folder)
{
    json_t *config = read_json(s, folder, "config.json");
    int64_t blocks = integer_or(config, "n_layer", 0);
    gpt2->heads = integer_or(config, "n_head", 0);
    gpt2->epsilon = json_number_value(json_object_get(config, "layer_norm_epsilon"));
    gpt2->model.end_token = integer_or(config, "eos_token_id", -1);
    if (foreign_setting(config))
        fail(s, CLT_UNSUPPORTED_ERROR, "%s/config.json differs from GPT-2 in %s", folder,
             foreign_setting(config));
    else if (blocks < 1 || blocks > MOST_BLOCKS || gpt2->heads < 1)
        fail(s, CLT_VALUE_ERROR,
             "%s/config.json needs positive integers n_head and n_layer, with at most %d layers", folder,
             MOST_BLOCKS);
    else
        gpt2->block_count = (int)blocks;
    json_decref(config);
    return clt_error(s) == CLT_OK;
}

void gpt2_load(clt_scope *s, struct gpt2 *gpt2, const char *folder, clt_dtype dtype)
{
    *gpt2 = (struct gpt2){.model.predict = predict};
    if (!read_configuration(s, gpt2, folder))
        return;
    struct loader loader = {.s = s, .file = open_tensors(s, folder, "model.safetensors"), .dtype = dtype};
    gpt2->blocks = allocate(s, (size_t)gpt2->block_count, sizeof *gpt2->blocks);
    if (gpt2->blocks)
        load_weights(&loader, gpt2);
    clt_file_close(loader.file);
}

void gpt2_free(struct gpt2 *gpt2)
{
    free(gpt2->blocks);
}
