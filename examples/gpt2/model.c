/* GPT-2 in ordinary cltensor calls. Nothing here says where a kernel starts or ends: the library decides. */
#include "model.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "folder.h"

#define MOST_BLOCKS 1000

/* ---- The network. Activations have one row for each new token. */

static clt_tensor *linear(clt_scope *s, clt_tensor *x, struct affine layer)
{
    return clt_add(s, clt_matmul(s, x, layer.weight), layer.bias);
}

static clt_tensor *normalize(clt_scope *s, const struct model *model, clt_tensor *x, struct affine norm)
{
    return clt_layer_norm(s, x, CLT_DIMS(-1), norm.weight, norm.bias, model->epsilon);
}

/* From a part of the cache, the queries (0), keys (1) or values (2) as (heads, positions, size). */
static clt_tensor *by_head(clt_scope *s, clt_tensor *parts, int part)
{
    return clt_swapaxes(s, clt_select(s, parts, 1, part), 0, 1);
}

static clt_tensor *attend(clt_scope *s, const struct model *model, const struct block *block, clt_tensor *x,
                          const struct positions *at)
{
    int64_t count = clt_length_of(x, 0), size = model->width / model->heads;
    clt_tensor *parts =
        clt_reshape(s, linear(s, x, block->attention_in), CLT_DIMS(count, 3, model->heads, size));
    clt_index_put(s, block->cache, 1, &at->fresh, parts);

    clt_tensor *fresh = clt_index(s, block->cache, 1, &at->fresh),
               *seen = clt_slice(s, block->cache, 0, 0, at->reach, 1);
    clt_tensor *queries = by_head(s, fresh, 0), *keys = by_head(s, seen, 1), *values = by_head(s, seen, 2);
    clt_tensor *scores = clt_matmul(s, queries, clt_matrix_transpose(s, keys));
    scores = clt_multiply(s, scores, clt_float(s, 1 / sqrt((double)size)));
    if (at->visible)
        scores = clt_where(s, at->visible, scores, clt_float(s, -INFINITY));

    clt_tensor *heads = clt_matmul(s, clt_softmax(s, scores, -1), values);
    clt_tensor *joined = clt_reshape(s, clt_swapaxes(s, heads, 0, 1), CLT_DIMS(count, model->width));
    return linear(s, joined, block->attention_out);
}

static clt_tensor *perceptron(clt_scope *s, const struct block *block, clt_tensor *x)
{
    return linear(s, clt_gelu_tanh(s, linear(s, x, block->perceptron_in)), block->perceptron_out);
}

clt_tensor *model_predict(clt_scope *s, const struct model *model, clt_tensor *text,
                          const struct positions *at)
{
    clt_tensor *x = clt_take(s, model->token_embeddings, clt_index(s, text, 1, &at->fresh), 0);
    x = clt_add(s, x, clt_index(s, model->position_embeddings, 1, &at->fresh));
    for (int i = 0; i < model->block_count; i++) {
        const struct block *block = &model->blocks[i];
        x = clt_add(s, x, attend(s, model, block, normalize(s, model, x, block->attention_norm), at));
        x = clt_add(s, x, perceptron(s, block, normalize(s, model, x, block->perceptron_norm)));
    }
    clt_tensor *last = normalize(s, model, clt_select(s, x, 0, -1), model->final_norm);
    return clt_matmul(s, model->token_embeddings, last);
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

static void load_weights(struct loader *loader, struct model *model)
{
    const char *root = clt_file_find(loader->file, "wte.weight") >= 0 ? "" : "transformer.";
    snprintf(loader->prefix, sizeof loader->prefix, "%s", root);
    model->token_embeddings = load_tensor(loader, "wte", "weight");
    model->position_embeddings = load_tensor(loader, "wpe", "weight");
    model->final_norm = load_affine(loader, "ln_f");
    model->vocabulary = clt_length_of(model->token_embeddings, 0);
    model->context = clt_length_of(model->position_embeddings, 0);
    model->width = clt_length_of(model->position_embeddings, 1);
    if (model->width % model->heads)
        fail(loader->s, CLT_VALUE_ERROR, "%" PRId64 " heads do not divide the width, %" PRId64, model->heads,
             model->width);

    clt_dims cache = CLT_DIMS(model->context, 3, model->heads, model->width / model->heads);
    for (int i = 0; i < model->block_count; i++) {
        snprintf(loader->prefix, sizeof loader->prefix, "%sh.%d.", root, i);
        model->blocks[i] = (struct block){.attention_norm = load_affine(loader, "ln_1"),
                                          .attention_in = load_affine(loader, "attn.c_attn"),
                                          .attention_out = load_affine(loader, "attn.c_proj"),
                                          .perceptron_norm = load_affine(loader, "ln_2"),
                                          .perceptron_in = load_affine(loader, "mlp.c_fc"),
                                          .perceptron_out = load_affine(loader, "mlp.c_proj"),
                                          .cache = clt_zeros(loader->s, loader->dtype, cache)};
    }
}

static bool has_text(const json_t *config, const char *key, const char *text)
{
    const char *found = json_string_value(json_object_get(config, key));
    return found && strcmp(found, text) == 0;
}

/* The setting in which a model departs from what model_predict computes, or NULL. */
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

static bool read_configuration(clt_scope *s, struct model *model, const char *folder)
{
    json_t *config = read_json(s, folder, "config.json"), *end = json_object_get(config, "eos_token_id");
    json_int_t blocks = json_integer_value(json_object_get(config, "n_layer"));
    model->heads = json_integer_value(json_object_get(config, "n_head"));
    model->epsilon = json_number_value(json_object_get(config, "layer_norm_epsilon"));
    model->end_token = json_is_integer(end) ? json_integer_value(end) : -1;
    if (foreign_setting(config))
        fail(s, CLT_UNSUPPORTED_ERROR, "%s/config.json differs from GPT-2 in %s", folder,
             foreign_setting(config));
    else if (blocks < 1 || blocks > MOST_BLOCKS || model->heads < 1)
        fail(s, CLT_VALUE_ERROR,
             "%s/config.json needs positive integers n_head and n_layer, with at most %d layers", folder,
             MOST_BLOCKS);
    else
        model->block_count = (int)blocks;
    json_decref(config);
    return clt_error(s) == CLT_OK;
}

void model_load(clt_scope *s, struct model *model, const char *folder, clt_dtype dtype)
{
    *model = (struct model){0};
    if (!read_configuration(s, model, folder))
        return;
    struct loader loader = {.s = s, .file = open_tensors(s, folder, "model.safetensors"), .dtype = dtype};
    model->blocks = allocate(s, (size_t)model->block_count, sizeof *model->blocks);
    if (model->blocks)
        load_weights(&loader, model);
    clt_file_close(loader.file);
}

void model_free(struct model *model)
{
    free(model->blocks);
}
