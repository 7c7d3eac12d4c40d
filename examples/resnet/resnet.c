/* Names what is in a JPEG or PNG, with a ResNet of timm's. README.md says where to get the files.
 *
 *     resnet model.safetensors labels.json picture.jpg [logits.npy]
 */
#include <cltensor.h>
#include <jansson.h>
#include <math.h>
#include <stb/stb_image.h>

#define SIDE 224
#define SIDE_BEFORE_CROP 235 /* the crop keeps 95% */
#define LONGEST_ASPECT 32
#define SHOWN 5

/* Sets an array of chars as printf would, and gives it. */
#define FORMAT(text, ...) (snprintf(text, sizeof(text), __VA_ARGS__), (text))

/* ---- The picture */

/* As (1, SIDE, SIDE, 3), prepared as the model's were in its evaluation. */
static clt_tensor *load_picture(clt_scope *s, const char *path)
{
    char message[1024];
    int width, height, channels;
    stbi_uc *pixels = stbi_load(path, &width, &height, &channels, 3);
    if (!pixels) {
        clt_fail(s, CLT_IO_ERROR, FORMAT(message, "%s: %s", path, stbi_failure_reason()));
        return NULL;
    }
    int64_t shorter = width < height ? width : height;
    if (width > LONGEST_ASPECT * shorter || height > LONGEST_ASPECT * shorter)
        clt_fail(s, CLT_VALUE_ERROR,
                 FORMAT(message, "%s: one side is over %d times the other", path, LONGEST_ASPECT));
    clt_tensor *x = clt_from_host(s, CLT_U8, CLT_DIMS(1, height, width, 3), pixels);
    stbi_image_free(pixels);

    clt_dims size =
        CLT_DIMS((int64_t)height * SIDE_BEFORE_CROP / shorter, (int64_t)width * SIDE_BEFORE_CROP / shorter);
    x = clt_resize(s, x, size,
                   &(clt_resize_options){.mode = CLT_RESIZE_CUBIC, .antialias = true, .channels_last = true});
    for (int i = 0; i < 2; i++) {
        int64_t start = lrint((double)(size.at[i] - SIDE) / 2);
        x = clt_slice(s, x, 1 + i, start, start + SIDE, 1);
    }
    x = clt_divide(s, clt_clip(s, x, clt_int(s, 0), clt_int(s, 255)), clt_int(s, 255));
    x = clt_subtract(s, x, clt_from_host(s, CLT_F32, CLT_DIMS(3), (float[]){0.485F, 0.456F, 0.406F}));
    return clt_divide(s, x, clt_from_host(s, CLT_F32, CLT_DIMS(3), (float[]){0.229F, 0.224F, 0.225F}));
}

/* ---- The network. Its depth and its widths are those of the file. */

/* The prefix of the names of a block's tensors, such as "layer1.0.". */
struct block {
    clt_file *file;
    char prefix[32];
};

static bool has_layer(const struct block *block, const char *layer)
{
    char name[64];
    return clt_file_find(block->file, FORMAT(name, "%s%s.weight", block->prefix, layer)) >= 0;
}

static clt_tensor *load(clt_scope *s, const struct block *block, const char *layer, const char *member)
{
    char name[64];
    return clt_file_load(s, block->file, FORMAT(name, "%s%s.%s", block->prefix, layer, member));
}

static clt_tensor *conv_and_norm(clt_scope *s, const struct block *block, const char *conv, const char *norm,
                                 clt_tensor *x, int stride)
{
    clt_tensor *w = load(s, block, conv, "weight");
    clt_conv_options options = {
        .stride = CLT_DIMS(stride), .padding = CLT_DIMS(clt_shape_of(w).at[2] / 2), .channels_last = true};
    x = clt_conv(s, x, w, NULL, &options);
    return clt_batch_norm(s, x, load(s, block, norm, "running_mean"), load(s, block, norm, "running_var"),
                          load(s, block, norm, "weight"), load(s, block, norm, "bias"), 1e-5, true);
}

/* A block has two convolutions, or three if it is a bottleneck. The first 3 x 3 one takes the stride. */
static clt_tensor *residual_block(clt_scope *s, const struct block *block, clt_tensor *x, int stride)
{
    bool is_bottleneck = has_layer(block, "conv3");
    clt_tensor *y = conv_and_norm(s, block, "conv1", "bn1", x, is_bottleneck ? 1 : stride);
    y = conv_and_norm(s, block, "conv2", "bn2", clt_relu(s, y), is_bottleneck ? stride : 1);
    if (is_bottleneck)
        y = conv_and_norm(s, block, "conv3", "bn3", clt_relu(s, y), 1);
    if (has_layer(block, "downsample.0"))
        x = conv_and_norm(s, block, "downsample.0", "downsample.1", x, stride);
    return clt_relu(s, clt_add(s, y, x));
}

static clt_tensor *logits_of(clt_scope *s, clt_file *file, clt_tensor *x)
{
    const struct block top = {file, ""};
    x = clt_relu(s, conv_and_norm(s, &top, "conv1", "bn1", x, 2));
    x = clt_max_pool(
        s, x, CLT_DIMS(3),
        &(clt_pool_options){.stride = CLT_DIMS(2), .padding = CLT_DIMS(1), .channels_last = true});
    for (int stage = 1; stage <= 4; stage++)
        for (int i = 0;; i++) {
            struct block block = {.file = file};
            snprintf(block.prefix, sizeof block.prefix, "layer%d.%d.", stage, i);
            if (i > 0 && !has_layer(&block, "conv1"))
                break;
            x = residual_block(s, &block, x, stage > 1 && i == 0 ? 2 : 1);
        }
    clt_tensor *features = clt_ravel(s, clt_adaptive_avg_pool(s, x, CLT_DIMS(1), true));
    return clt_add(s, clt_matmul(s, load(s, &top, "fc", "weight"), features), load(s, &top, "fc", "bias"));
}

/* ---- The answer */

/* The file has an object "id2label", as the configurations of transformers do. */
static void print_likeliest(clt_scope *s, clt_tensor *logits, const char *labels_path)
{
    char text[1024];
    json_error_t error;
    json_t *json = json_load_file(labels_path, 0, &error), *labels = json_object_get(json, "id2label");
    if (!json)
        clt_fail(s, CLT_IO_ERROR, FORMAT(text, "%s: %s", labels_path, error.text));
    else if ((int64_t)json_object_size(labels) != clt_size_of(logits))
        clt_fail(s, CLT_VALUE_ERROR,
                 FORMAT(text, "%s: \"id2label\" does not name the model's classes", labels_path));

    int64_t count = clt_size_of(logits) < SHOWN ? clt_size_of(logits) : SHOWN;
    clt_tensor *classes, *chances = clt_top_k(s, clt_softmax(s, logits, 0), count, 0, true, &classes);
    for (int64_t i = 0; i < count; i++) {
        double chance = clt_item(s, clt_select(s, chances, 0, i));
        snprintf(text, sizeof text, "%.0f", clt_item(s, clt_select(s, classes, 0, i)));
        const char *label = json_string_value(json_object_get(labels, text));
        if (clt_error(s) == CLT_OK)
            printf("%5.1f%%  %s\n", 100 * chance, label ? label : text);
    }
    json_decref(json);
}

int main(int argc, char **argv)
{
    if (argc != 4 && argc != 5) {
        fputs("usage: resnet model.safetensors labels.json picture.jpg [logits.npy]\n", stderr);
        return 2;
    }
    clt_scope *s = clt_open(NULL);
    clt_file *file = clt_file_open(s, argv[1]);
    clt_tensor *picture = load_picture(s, argv[3]);

    /* The scope would hold each layer's result to the end. */
    clt_tensor *logits = logits_of(s, file, picture);
    clt_clear_except(s, 1, &logits);
    print_likeliest(s, logits, argv[2]);
    if (argc == 5)
        clt_save(s, argv[4], logits);

    bool failed = clt_error(s) != CLT_OK;
    if (failed)
        fprintf(stderr, "resnet: %s\n", clt_error_message(s));
    clt_file_close(file);
    clt_close(s);
    return failed;
}
