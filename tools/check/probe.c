/* Moves numbers between the host's doubles and tensors. */
#include "probe.h"

#include <inttypes.h>
#include <stdlib.h>

static struct block {
    struct block *next;
    double numbers[];
} * blocks;

double *new_numbers(int64_t count)
{
    struct block *block = allocate(sizeof *block + (size_t)count * sizeof(double));
    block->next = blocks;
    blocks = block;
    return block->numbers;
}

void free_numbers(void)
{
    while (blocks) {
        struct block *next = blocks->next;
        free(blocks);
        blocks = next;
    }
}

static int64_t numbers_in(clt_dtype dtype, clt_dims shape)
{
    int64_t count = dtype == CLT_C64 ? 2 : 1;
    for (int axis = 0; axis < shape.count; axis++)
        count *= shape.at[axis];
    return count;
}

/* A kernel converts the types other than f32 and c64. So indices are not at hand on the host, where the
 * library would check and sort them itself. */
struct array upload(clt_scope *s, clt_dtype dtype, clt_dims shape, double *numbers)
{
    begin_step("making an input of %s", clt_dtype_name(dtype));
    int64_t count = numbers_in(dtype, shape);
    float *floats = allocate((size_t)count * sizeof *floats);
    for (int64_t i = 0; i < count; i++)
        floats[i] = (float)numbers[i];
    clt_tensor *x = clt_from_host(s, dtype == CLT_C64 ? CLT_C64 : CLT_F32, shape, floats);
    free(floats);
    x = clt_dtype_of(x) == dtype ? x : clt_astype(s, x, dtype);
    clt_eval(s, x);
    clt_wait(s);
    require_success(s);
    return (struct array){x, numbers};
}

struct array sample(clt_scope *s, clt_dtype dtype, clt_dims shape, int low, int high, double unit)
{
    static uint64_t state;
    int64_t count = numbers_in(dtype, shape);
    double *numbers = new_numbers(count);
    for (int64_t i = 0; i < count; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        numbers[i] = unit * (double)(low + (int64_t)(state >> 33) % (high - low + 1));
    }
    return upload(s, dtype, shape, numbers);
}

static double from_half(uint16_t bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31 ? NAN
                  : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

static double number_at(const void *data, clt_dtype dtype, int64_t i)
{
    switch (dtype) {
    case CLT_U8:
    case CLT_BOOL:
        return ((const uint8_t *)data)[i];
    case CLT_I32:
        return ((const int32_t *)data)[i];
    case CLT_U32:
        return ((const uint32_t *)data)[i];
    case CLT_I64:
        return (double)((const int64_t *)data)[i];
    case CLT_F16:
        return from_half(((const uint16_t *)data)[i]);
    case CLT_BF16:
        return (union {
                   uint32_t bits;
                   float value;
               }){(uint32_t)((const uint16_t *)data)[i] << 16}
            .value;
    case CLT_F32:
    case CLT_C64:
        return ((const float *)data)[i];
    case CLT_F64:
        return ((const double *)data)[i];
    default:
        give_up(ENDING_ERROR, "the result is %s", clt_dtype_name(dtype));
    }
}

double *fetch(clt_scope *s, const char *name, clt_tensor *x, int64_t count)
{
    clt_dtype dtype = clt_dtype_of(x);
    begin_step("%s, %s", name, x ? clt_dtype_name(dtype) : "recording");
    require_success(s);
    if (numbers_in(dtype, clt_shape_of(x)) != count)
        give_up(ENDING_WRONG, "it has %" PRId64 " numbers, but the host has %" PRId64,
                numbers_in(dtype, clt_shape_of(x)), count);
    size_t bytes = (size_t)clt_size_of(x) * clt_dtype_size(dtype);
    void *data = allocate(bytes);
    clt_read(s, x, data, bytes);
    require_success(s);
    double *numbers = new_numbers(count);
    for (int64_t i = 0; i < count; i++)
        numbers[i] = number_at(data, dtype, i);
    free(data);
    return numbers;
}
