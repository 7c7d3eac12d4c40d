/* Reads a model's configuration and weights, and quantizes those as they arrive. */
#include <stdlib.h>

#include "language/folder.h"
#include "model.h"

#define MOST_BLOCKS 1000

/* The weights that share a scale, in a row that is a multiple of this long. Other rows have one scale. */
#define QUANTIZED_BLOCK 32

struct loader {
    clt_scope *s;
    clt_file *file;
    struct llama_options options;
    char prefix[32]; /* of the names */
};

static clt_tensor *read_weight(clt_scope *s, const struct loader *loader, const char *layer)
{
    char name[80];
    snprintf(name, sizeof name, "%s%s.weight", loader->prefix, layer);
    return clt_file_load(s, loader->file, name);
}

/* Starts bringing a weight to the device, and closes the scope that holds what it was made from. */
static clt_tensor *keep_only(clt_scope *s, const struct loader *loader, clt_tensor *x)
{
    clt_prefetch(s, x);
    x = clt_keep(loader->s, x);
    clt_close(s);
    return x;
}

static clt_tensor *load_tensor(const struct loader *loader, const char *layer)
{
    clt_scope *s = clt_nest(loader->s);
    clt_tensor *x = read_weight(s, loader, layer);
    clt_dtype dtype = loader->options.dtype;
    return keep_only(s, loader, clt_dtype_of(x) == dtype ? x : clt_astype(s, x, dtype));
}

/* The weight of a block that is farthest from 0 becomes 127 or -127. In a block of zeros, 0 / 0 becomes 0. */
static struct matrix load_matrix(const struct loader *loader, const char *layer)
{
    if (!loader->options.int8)
        return (struct matrix){load_tensor(loader, layer), NULL};
    clt_scope *s = clt_nest(loader->s);
    clt_tensor *w = clt_astype(s, read_weight(s, loader, layer), CLT_F32);
    int64_t inputs = clt_length_of(w, 1), size = inputs % QUANTIZED_BLOCK ? inputs : QUANTIZED_BLOCK;
    clt_tensor *blocks = clt_reshape(s, w, CLT_DIMS(clt_length_of(w, 0), -1, size));
    clt_tensor *scales = clt_divide(s, clt_max(s, clt_abs(s, blocks), CLT_DIMS(-1), true), clt_float(s, 127));
    clt_tensor *steps = clt_astype(s, clt_round(s, clt_divide(s, blocks, scales)), CLT_I8);
    clt_tensor *parts[] = {clt_reshape(s, steps, clt_shape_of(w)), clt_squeeze(s, scales, CLT_DIMS(-1))};
    clt_clear_except(s, 2, parts);
    clt_eval_many(s, 2, parts);
    clt_tensor *kept_scales = clt_keep(loader->s, parts[1]);
    return (struct matrix){keep_only(s, loader, parts[0]), kept_scales};
}

static void load_weights(struct loader *loader, struct llama *llama, bool tied)
{
    llama->embeddings = load_matrix(loader, "model.embed_tokens");
    llama->unembeddings = tied ? llama->embeddings : load_matrix(loader, "lm_head");
    llama->final_norm = load_tensor(loader, "model.norm");
    llama->model.vocabulary = clt_length_of(llama->unembeddings.elements, 0);
    clt_dims cache = CLT_DIMS(llama->model.context, llama->key_heads, llama->head_size);
    for (int i = 0; i < llama->block_count; i++) {
        snprintf(loader->prefix, sizeof loader->prefix, "model.layers.%d.", i);
        llama->blocks[i] = (struct block){.attention_norm = load_tensor(loader, "input_layernorm"),
                                          .perceptron_norm = load_tensor(loader, "post_attention_layernorm"),
                                          .query = load_matrix(loader, "self_attn.q_proj"),
                                          .key = load_matrix(loader, "self_attn.k_proj"),
                                          .value = load_matrix(loader, "self_attn.v_proj"),
                                          .output = load_matrix(loader, "self_attn.o_proj"),
                                          .gate = load_matrix(loader, "mlp.gate_proj"),
                                          .up = load_matrix(loader, "mlp.up_proj"),
                                          .down = load_matrix(loader, "mlp.down_proj"),
                                          .keys = clt_empty(loader->s, llama->dtype, cache),
                                          .values = clt_empty(loader->s, llama->dtype, cache)};
    }
}

/* Newer files have the base of the angles among their rope_parameters. */
static double rotary_base(const json_t *config)
{
    const json_t *parameters = json_object_get(config, "rope_parameters");
    const json_t *base = json_object_get(json_is_object(parameters) ? parameters : config, "rope_theta");
    return base ? json_number_value(base) : 10000;
}

/* The setting in which a model departs from what llama_predict computes, or NULL. */
static const char *foreign_setting(const json_t *config)
{
    const json_t *parameters = json_object_get(config, "rope_parameters");
    if (!has_text(config, "model_type", "llama"))
        return "model_type";
    if (!has_text(config, "hidden_act", "silu"))
        return "hidden_act";
    if (!json_is_number(json_object_get(config, "rms_norm_eps")))
        return "rms_norm_eps";
    if (json_is_object(json_object_get(config, "rope_scaling")))
        return "rope_scaling";
    if (json_is_object(parameters) && !has_text(parameters, "rope_type", "default"))
        return "rope_parameters";
    if (json_is_true(json_object_get(config, "attention_bias")))
        return "attention_bias";
    return json_is_true(json_object_get(config, "mlp_bias")) ? "mlp_bias" : NULL;
}

static bool read_sizes(clt_scope *s, struct llama *llama, const json_t *config, const char *folder)
{
    int64_t blocks = integer_or(config, "num_hidden_layers", 0);
    llama->heads = integer_or(config, "num_attention_heads", 0);
    llama->key_heads = integer_or(config, "num_key_value_heads", llama->heads);
    llama->model.context = integer_or(config, "max_position_embeddings", 0);
    llama->model.end_token = integer_or(config, "eos_token_id", -1);
    llama->epsilon = json_number_value(json_object_get(config, "rms_norm_eps"));
    if (foreign_setting(config))
        return fail(s, CLT_UNSUPPORTED_ERROR, "%s/config.json differs from Llama in %s", folder,
                    foreign_setting(config));
    if (blocks < 1 || blocks > MOST_BLOCKS || llama->heads < 1 || llama->model.context < 1)
        return fail(s, CLT_VALUE_ERROR,
                    "%s/config.json needs positive integers num_attention_heads, max_position_embeddings and "
                    "num_hidden_layers, with at most %d layers",
                    folder, MOST_BLOCKS);
    llama->head_size = integer_or(config, "head_dim", integer_or(config, "hidden_size", 0) / llama->heads);
    llama->block_count = (int)blocks;
    return true;
}

static void make_angles(clt_scope *s, struct llama *llama, double base)
{
    clt_tensor *positions = clt_arange_int(s, CLT_I64, 0, llama->model.context, 1);
    clt_tensor *angles =
        clt_rotary_angles(s, clt_expand_dims(s, positions, CLT_DIMS(1)), llama->head_size, base);
    llama->cos = clt_cos(s, angles);
    llama->sin = clt_sin(s, angles);
    clt_eval_many(s, 2, (clt_tensor *[]){llama->cos, llama->sin});
}

void llama_load(clt_scope *s, struct llama *llama, const char *folder, struct llama_options options)
{
    *llama = (struct llama){.model.predict = llama_predict, .dtype = options.dtype};
    json_t *config = read_json(s, folder, "config.json");
    if (read_sizes(s, llama, config, folder)) {
        if (llama->model.context > options.longest_context)
            llama->model.context = options.longest_context;
        make_angles(s, llama, rotary_base(config));
        struct loader loader = {
            .s = s, .file = open_tensors(s, folder, "model.safetensors"), .options = options};
        llama->blocks = allocate(s, (size_t)llama->block_count, sizeof *llama->blocks);
        if (llama->blocks)
            load_weights(&loader, llama, json_is_true(json_object_get(config, "tie_word_embeddings")));
        clt_file_close(loader.file);
    }
    json_decref(config);
}

void llama_free(struct llama *llama)
{
    free(llama->blocks);
}
