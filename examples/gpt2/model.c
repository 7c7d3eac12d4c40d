/* GPT-2 in ordinary cltensor calls. Nothing here says where a kernel starts or ends: the library decides. */
#include "model.h"

#include <inttypes.h>
#include <stdlib.h>

#include "language/folder.h"

#define MOST_BLOCKS 1000

/* Two embeddings and a norm; and six layers with a weight and a bias. */
#define OUTER_PARAMETERS 4
#define BLOCK_PARAMETERS 12

/* ---- The network. Activations have one row for each new token. */

static clt_tensor *linear(clt_scope *s, clt_tensor *x, struct affine layer)
{
    return clt_add(s, clt_matmul(s, x, layer.weight), layer.bias);
}

static clt_tensor *normalize(clt_scope *s, const struct gpt2 *gpt2, clt_tensor *x, struct affine norm)
{
    return clt_layer_norm(s, x, CLT_DIMS(-1), norm.weight, norm.bias, gpt2->epsilon);
}

/* One pass through the network: over the new tokens of one text, with the cache; or over whole texts,
 * without. */
struct pass {
    const struct positions *at;
    const struct batch *batch;
    uint64_t dropouts; /* so far. Each has its own seed */
};

static clt_tensor *drop(clt_scope *s, struct pass *pass, clt_tensor *x)
{
    const struct batch *batch = pass->batch;
    return batch && batch->dropout > 0 ? clt_dropout_at(s, x, batch->dropout, pass->dropouts++, batch->draw)
                                       : x;
}

/* From (..., positions, 3, heads, size), the queries (0), keys (1) or values (2) as (..., heads, positions,
 * size). */
static clt_tensor *by_head(clt_scope *s, clt_tensor *parts, int part)
{
    return clt_swapaxes(s, clt_select(s, parts, -3, part), -3, -2);
}

static clt_tensor *attend(clt_scope *s, const struct gpt2 *gpt2, const struct block *block, clt_tensor *x,
                          const struct pass *pass)
{
    int64_t count = clt_length_of(x, 0), size = gpt2->width / gpt2->heads;
    clt_tensor *parts = linear(s, x, block->attention_in), *fresh, *seen;
    if (pass->batch) {
        int64_t texts = clt_length_of(pass->batch->tokens, 0);
        fresh = seen = clt_reshape(s, parts, CLT_DIMS(texts, -1, 3, gpt2->heads, size));
    } else {
        fresh = clt_slice(s, block->cache, 0, 0, count, 1);
        clt_assign(s, fresh, clt_reshape(s, parts, CLT_DIMS(count, 3, gpt2->heads, size)));
        seen = clt_slice(s, block->cache, 0, 0, pass->at->reach, 1);
    }
    clt_tensor *queries = by_head(s, fresh, 0), *keys = by_head(s, seen, 1), *values = by_head(s, seen, 2);
    clt_attention_options options = {.causal = true, .key_length = pass->at ? pass->at->length : NULL};
    clt_tensor *heads = clt_attention(s, queries, keys, values, &options);
    clt_tensor *joined = clt_reshape(s, clt_swapaxes(s, heads, -3, -2), CLT_DIMS(count, gpt2->width));
    return linear(s, joined, block->attention_out);
}

static clt_tensor *perceptron(clt_scope *s, const struct block *block, clt_tensor *x)
{
    return linear(s, clt_gelu_tanh(s, linear(s, x, block->perceptron_in)), block->perceptron_out);
}

static clt_tensor *transform(clt_scope *s, const struct gpt2 *gpt2, const struct block *block, clt_tensor *x,
                             struct pass *pass)
{
    x = clt_add(s, x,
                drop(s, pass, attend(s, gpt2, block, normalize(s, gpt2, x, block->attention_norm), pass)));
    return clt_add(s, x, drop(s, pass, perceptron(s, block, normalize(s, gpt2, x, block->perceptron_norm))));
}

static clt_tensor *embed(clt_scope *s, const struct gpt2 *gpt2, clt_tensor *tokens, clt_subscript positions)
{
    clt_tensor *x = clt_take(s, gpt2->token_embeddings, tokens, 0);
    return clt_add(s, x, clt_index(s, gpt2->position_embeddings, 1, &positions));
}

static clt_tensor *predict(clt_scope *s, const struct model *model, clt_tensor *text,
                           const struct positions *at)
{
    const struct gpt2 *gpt2 = (const struct gpt2 *)model;
    clt_tensor *x = embed(s, gpt2, clt_index(s, text, 1, &at->fresh), at->fresh);

    /* New tokens take the first rows of the cache, where attention finds their queries in a replay too. The
     * order of the earlier ones does not matter, so the one that is in the way moves to the end. */
    if (clt_length_of(x, 0) < at->reach)
        clt_index_put(s, gpt2->caches, CLT_SUBSCRIPTS(CLT_ALL, at->fresh),
                      clt_slice(s, gpt2->caches, 1, 0, 1, 1));
    for (int i = 0; i < gpt2->block_count; i++)
        x = transform(s, gpt2, &gpt2->blocks[i], x, &(struct pass){.at = at});
    clt_tensor *last = normalize(s, gpt2, clt_select(s, x, 0, -1), gpt2->final_norm);
    return clt_matmul(s, gpt2->token_embeddings, last);
}

clt_tensor *gpt2_logits(clt_scope *parent, const struct gpt2 *gpt2, const struct batch *batch)
{
    clt_scope *s = clt_nest(parent);
    struct pass pass = {.batch = batch};
    clt_tensor *x = embed(s, gpt2, batch->tokens, CLT_RANGE(0, clt_length_of(batch->tokens, 1)));
    x = drop(s, &pass, clt_reshape(s, x, CLT_DIMS(-1, gpt2->width)));
    for (int i = 0; i < gpt2->block_count; i++) {
        x = transform(s, gpt2, &gpt2->blocks[i], x, &pass);
        clt_clear_except(s, 1, &x); /* a tape keeps what the gradients need */
    }
    x = clt_keep(parent,
                 clt_linear(s, normalize(s, gpt2, x, gpt2->final_norm), gpt2->token_embeddings, NULL));
    clt_close(s);
    return x;
}

/* ---- Loading */

struct loader {
    clt_scope *s;
    struct gpt2 *gpt2;
    clt_file *file;
    bool will_write;
    clt_dtype dtype;
    char prefix[32]; /* of the names */
};

static clt_tensor *load_tensor(struct loader *loader, const char *layer, const char *kind)
{
    struct gpt2 *gpt2 = loader->gpt2;
    char *name = gpt2->names[gpt2->parameter_count];
    snprintf(name, sizeof *gpt2->names, "%s%s.%s", loader->prefix, layer, kind);
    clt_scope *s = clt_nest(loader->s);
    clt_tensor *x = (loader->will_write ? clt_file_read : clt_file_load)(s, loader->file, name);
    if (clt_dtype_of(x) != loader->dtype)
        x = clt_astype(s, x, loader->dtype);
    clt_prefetch(s, x);
    x = clt_keep(loader->s, x);
    clt_close(s);
    return gpt2->parameters[gpt2->parameter_count++] = x;
}

static struct affine load_affine(struct loader *loader, const char *layer)
{
    clt_tensor *weight = load_tensor(loader, layer, "weight");
    return (struct affine){weight, load_tensor(loader, layer, "bias")};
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
        struct block *block = &gpt2->blocks[i];
        block->attention_norm = load_affine(loader, "ln_1");
        block->attention_in = load_affine(loader, "attn.c_attn");
        block->attention_out = load_affine(loader, "attn.c_proj");
        block->perceptron_norm = load_affine(loader, "ln_2");
        block->perceptron_in = load_affine(loader, "mlp.c_fc");
        block->perceptron_out = load_affine(loader, "mlp.c_proj");
        block->cache = clt_select(loader->s, gpt2->caches, 0, i);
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

void gpt2_load(clt_scope *s, struct gpt2 *gpt2, const char *folder, clt_dtype dtype, bool will_write)
{
    *gpt2 = (struct gpt2){.model.predict = predict};
    if (!read_configuration(s, gpt2, folder))
        return;
    struct loader loader = {.s = s,
                            .gpt2 = gpt2,
                            .file = open_tensors(s, folder, "model.safetensors"),
                            .will_write = will_write,
                            .dtype = dtype};
    size_t parameters = OUTER_PARAMETERS + BLOCK_PARAMETERS * (size_t)gpt2->block_count;
    gpt2->parameters = allocate(s, parameters, sizeof(clt_tensor *));
    gpt2->names = allocate(s, parameters, sizeof *gpt2->names);
    gpt2->blocks = allocate(s, (size_t)gpt2->block_count, sizeof *gpt2->blocks);
    if (gpt2->parameters && gpt2->names && gpt2->blocks)
        load_weights(&loader, gpt2);
    clt_file_close(loader.file);
}

void gpt2_free(struct gpt2 *gpt2)
{
    free(gpt2->blocks);
    free(gpt2->parameters);
    free(gpt2->names);
}
