/* As released in 0.2.0. Never edit it. */
#ifndef CLTENSOR_TYPES_H
#define CLTENSOR_TYPES_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#ifdef __cplusplus
#define CLT_API extern "C" __attribute__((visibility("default")))
#else
#define CLT_API __attribute__((visibility("default")))
#endif
typedef struct clt_scope clt_scope;
typedef struct clt_tensor clt_tensor;
typedef struct clt_device clt_device;
typedef enum clt_status {
    CLT_OK = 0,
    CLT_SHAPE_ERROR = 1,
    CLT_TYPE_ERROR = 2,
    CLT_INDEX_ERROR = 3,
    CLT_VALUE_ERROR = 4,
    CLT_MEMORY_ERROR = 5,
    CLT_DEVICE_ERROR = 6,
    CLT_IO_ERROR = 7,
    CLT_UNSUPPORTED_ERROR = 8,
    CLT_COMPILE_ERROR = 9,
    CLT_LINALG_ERROR = 10
} clt_status;
typedef enum clt_dtype {
    CLT_AUTO = -1,
    CLT_BOOL = 0,
    CLT_I8 = 1,
    CLT_I16 = 2,
    CLT_I32 = 3,
    CLT_I64 = 4,
    CLT_U8 = 5,
    CLT_U16 = 6,
    CLT_U32 = 7,
    CLT_U64 = 8,
    CLT_F16 = 9,
    CLT_BF16 = 10,
    CLT_F32 = 11,
    CLT_F64 = 12,
    CLT_C64 = 13,
    CLT_C128 = 14
} clt_dtype;
#define CLT_MAX_RANK 32
#define CLT_NONE INT64_MIN
#define CLT_ZERO 1e-300
typedef struct clt_dims {
    int count;
    int64_t at[CLT_MAX_RANK];
} clt_dims;
#ifdef __cplusplus
template <typename... Sizes> inline clt_dims clt_make_dims(Sizes... sizes)
{
    return clt_dims{static_cast<int>(sizeof...(sizes)), {static_cast<int64_t>(sizes)...}};
}
#define CLT_DIMS(...) clt_make_dims(__VA_ARGS__)
#define CLT_NO_DIMS (clt_dims{0, {0}})
#define CLT_ALL_AXES (clt_dims{-1, {0}})
#else
#define CLT_DIMS(...) ((clt_dims){(int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), {__VA_ARGS__}})
#define CLT_NO_DIMS ((clt_dims){0, {0}})
#define CLT_ALL_AXES ((clt_dims){-1, {0}})
#endif
CLT_API const char *clt_version(void);
CLT_API const char *clt_dtype_name(clt_dtype dtype);
CLT_API size_t clt_dtype_size(clt_dtype dtype);
#define CLT_VERSION_MAJOR 0
#define CLT_VERSION_MINOR 2
#define CLT_VERSION_PATCH 0
#endif
#ifndef CLTENSOR_ACTIVATIONS_H
#define CLTENSOR_ACTIVATIONS_H
#define CLT_LEAKY_RELU_SLOPE 0.01
#define CLT_ELU_ALPHA 1.0
#define CLT_SELU_ALPHA 1.6732632423543772
#define CLT_SELU_SCALE 1.0507009873554805
CLT_API clt_tensor *clt_relu(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_leaky_relu(clt_scope *s, clt_tensor *x, double slope);
CLT_API clt_tensor *clt_prelu(clt_scope *s, clt_tensor *x, clt_tensor *slope);
CLT_API clt_tensor *clt_elu(clt_scope *s, clt_tensor *x, double alpha);
CLT_API clt_tensor *clt_selu(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_sigmoid(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_silu(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_softplus(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_gelu(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_gelu_tanh(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_gelu_sigmoid(clt_scope *s, clt_tensor *x);
#endif
#ifndef CLTENSOR_ATTENTION_H
#define CLTENSOR_ATTENTION_H
typedef struct clt_attention_options {
    clt_tensor *mask;
    clt_tensor *key_length;
    double scale;
    bool causal;
    int64_t window;
    int64_t reserved[8];
} clt_attention_options;
CLT_API clt_tensor *clt_attention(clt_scope *s, clt_tensor *q, clt_tensor *k, clt_tensor *v,
                                  const clt_attention_options *options);
CLT_API clt_tensor *clt_attention_with_logsumexp(clt_scope *s, clt_tensor *q, clt_tensor *k, clt_tensor *v,
                                                 const clt_attention_options *options,
                                                 clt_tensor **logsumexp);
CLT_API clt_tensor *clt_rotary_embedding(clt_scope *s, clt_tensor *x, clt_tensor *cos, clt_tensor *sin,
                                         bool interleaved);
CLT_API clt_tensor *clt_rotary_angles(clt_scope *s, clt_tensor *positions, int64_t size, double base);
#endif
#ifndef CLTENSOR_CREATION_H
#define CLTENSOR_CREATION_H
CLT_API clt_tensor *clt_zeros(clt_scope *s, clt_dtype dtype, clt_dims shape);
CLT_API clt_tensor *clt_ones(clt_scope *s, clt_dtype dtype, clt_dims shape);
CLT_API clt_tensor *clt_empty(clt_scope *s, clt_dtype dtype, clt_dims shape);
CLT_API clt_tensor *clt_full(clt_scope *s, clt_dtype dtype, clt_dims shape, clt_tensor *value);
CLT_API clt_tensor *clt_zeros_like(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_ones_like(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_empty_like(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_full_like(clt_scope *s, clt_tensor *x, clt_tensor *value);
CLT_API clt_status clt_fill(clt_scope *s, clt_tensor *x, double value);
CLT_API clt_tensor *clt_arange(clt_scope *s, clt_dtype dtype, double start, double stop, double step);
CLT_API clt_tensor *clt_arange_int(clt_scope *s, clt_dtype dtype, int64_t start, int64_t stop, int64_t step);
CLT_API clt_tensor *clt_linspace(clt_scope *s, clt_dtype dtype, double start, double stop, int64_t count,
                                 bool endpoint);
CLT_API clt_tensor *clt_linspace_between(clt_scope *s, clt_dtype dtype, clt_tensor *start, clt_tensor *stop,
                                         int64_t count, bool endpoint);
CLT_API clt_tensor *clt_eye(clt_scope *s, clt_dtype dtype, int64_t rows, int64_t columns, int64_t k);
CLT_API clt_tensor *clt_tri(clt_scope *s, clt_dtype dtype, int64_t rows, int64_t columns, int64_t k);
CLT_API clt_tensor *clt_tril(clt_scope *s, clt_tensor *x, int64_t k);
CLT_API clt_tensor *clt_triu(clt_scope *s, clt_tensor *x, int64_t k);
CLT_API clt_tensor *clt_diag(clt_scope *s, clt_tensor *x, int64_t k);
typedef enum clt_indexing {
    CLT_INDEXING_XY = 0,
    CLT_INDEXING_IJ = 1
} clt_indexing;
CLT_API clt_status clt_meshgrid(clt_scope *s, int count, clt_tensor *const *vectors, clt_indexing indexing,
                                clt_tensor **grids);
#endif
#ifndef CLTENSOR_CUMULATIVE_H
#define CLTENSOR_CUMULATIVE_H
CLT_API clt_tensor *clt_cumulative_sum(clt_scope *s, clt_tensor *x, int64_t axis, bool include_initial);
CLT_API clt_tensor *clt_cumulative_prod(clt_scope *s, clt_tensor *x, int64_t axis, bool include_initial);
#endif
#ifndef CLTENSOR_CUSTOM_H
#define CLTENSOR_CUSTOM_H
typedef struct clt_function clt_function;
typedef struct clt_kernel clt_kernel;
CLT_API clt_function *clt_define_function(clt_scope *s, const char *signature, const char *code);
CLT_API clt_tensor *clt_apply(clt_scope *s, const clt_function *function, int count,
                              clt_tensor *const *operands);
CLT_API void clt_function_release(clt_function *function);
CLT_API clt_kernel *clt_define_kernel(clt_scope *s, const char *source, const char *name);
CLT_API void clt_kernel_release(clt_kernel *kernel);
typedef struct clt_argument {
    int kind;
    union {
        clt_tensor *tensor;
        const void *data;
        int64_t integer;
        uint64_t natural;
        double real;
    } as;
    size_t bytes;
} clt_argument;
CLT_API clt_argument clt_arg_in(clt_tensor *x);
CLT_API clt_argument clt_arg_out(clt_tensor *x);
CLT_API clt_argument clt_arg_inout(clt_tensor *x);
CLT_API clt_argument clt_arg_int(int64_t value);
CLT_API clt_argument clt_arg_uint(uint64_t value);
CLT_API clt_argument clt_arg_float(double value);
CLT_API clt_argument clt_arg_bytes(const void *data, size_t bytes);
CLT_API clt_argument clt_arg_local(size_t bytes);
CLT_API clt_status clt_launch(clt_scope *s, const clt_kernel *kernel, clt_dims global, clt_dims local,
                              int count, const clt_argument *arguments);
#endif
#ifndef CLTENSOR_DEVICE_H
#define CLTENSOR_DEVICE_H
typedef enum clt_device_text_id {
    CLT_DEVICE_NAME = 0,
    CLT_DEVICE_KIND = 1,
    CLT_DEVICE_VENDOR = 2,
    CLT_DEVICE_PLATFORM = 3,
    CLT_DEVICE_DRIVER = 4,
    CLT_DEVICE_OPENCL = 5
} clt_device_text_id;
typedef enum clt_device_number_id {
    CLT_DEVICE_INDEX = 0,
    CLT_DEVICE_COMPUTE_UNITS = 1,
    CLT_DEVICE_MEMORY = 2,
    CLT_DEVICE_LARGEST_BUFFER = 3,
    CLT_DEVICE_LOCAL_MEMORY = 4,
    CLT_DEVICE_LARGEST_GROUP = 5,
    CLT_DEVICE_SHARES_MEMORY = 6,
    CLT_DEVICE_EXACT_DIVISION = 7,
    CLT_DEVICE_SUBNORMALS = 8
} clt_device_number_id;
CLT_API int clt_device_count(void);
CLT_API const clt_device *clt_device_at(int index);
CLT_API const clt_device *clt_find_device(const char *const *settings);
CLT_API const clt_device *clt_device_of(const clt_scope *s);
CLT_API const char *clt_device_text(const clt_device *device, clt_device_text_id id);
CLT_API uint64_t clt_device_number(const clt_device *device, clt_device_number_id id);
CLT_API bool clt_device_supports(const clt_device *device, clt_dtype dtype);
#endif
#ifndef CLTENSOR_DLPACK_H
#define CLTENSOR_DLPACK_H
struct DLManagedTensorVersioned;
struct DLManagedTensor;
CLT_API struct DLManagedTensorVersioned *clt_to_dlpack(clt_scope *s, clt_tensor *x, bool copy);
CLT_API clt_tensor *clt_from_dlpack(clt_scope *s, struct DLManagedTensorVersioned *managed);
CLT_API struct DLManagedTensor *clt_to_dlpack_unversioned(clt_scope *s, clt_tensor *x, bool copy);
CLT_API clt_tensor *clt_from_dlpack_unversioned(clt_scope *s, struct DLManagedTensor *managed);
#endif
#ifndef CLTENSOR_DTYPES_H
#define CLTENSOR_DTYPES_H
CLT_API clt_tensor *clt_bool(clt_scope *s, bool value);
CLT_API clt_tensor *clt_int(clt_scope *s, int64_t value);
CLT_API clt_tensor *clt_uint(clt_scope *s, uint64_t value);
CLT_API clt_tensor *clt_float(clt_scope *s, double value);
CLT_API clt_tensor *clt_complex(clt_scope *s, double real, double imag);
CLT_API clt_tensor *clt_astype(clt_scope *s, clt_tensor *x, clt_dtype dtype);
CLT_API clt_tensor *clt_copy(clt_scope *s, clt_tensor *x);
CLT_API clt_dtype clt_result_type(clt_scope *s, int count, clt_tensor *const *tensors);
CLT_API clt_dtype clt_promote_types(clt_dtype a, clt_dtype b);
CLT_API bool clt_can_cast(clt_dtype from, clt_dtype to);
typedef enum clt_kind {
    CLT_KIND_BOOL = 1,
    CLT_KIND_SIGNED_INTEGER = 2,
    CLT_KIND_UNSIGNED_INTEGER = 4,
    CLT_KIND_INTEGRAL = 6,
    CLT_KIND_REAL_FLOATING = 8,
    CLT_KIND_COMPLEX_FLOATING = 16,
    CLT_KIND_NUMERIC = 30
} clt_kind;
CLT_API bool clt_isdtype(clt_dtype dtype, unsigned kinds);
typedef struct clt_float_info {
    clt_dtype dtype;
    int bits;
    double eps;
    double min, max, smallest_normal;
} clt_float_info;
typedef struct clt_integer_info {
    clt_dtype dtype;
    int bits;
    int64_t min;
    uint64_t max;
} clt_integer_info;
CLT_API clt_float_info clt_finfo(clt_dtype dtype);
CLT_API clt_integer_info clt_iinfo(clt_dtype dtype);
#endif
#ifndef CLTENSOR_ELEMENTWISE_H
#define CLTENSOR_ELEMENTWISE_H
CLT_API clt_tensor *clt_add(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_multiply(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_subtract(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_negative(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_positive(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_square(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_divide(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_reciprocal(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_rsqr(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_floor_divide(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_remainder(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_fmod(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_pow(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_abs(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_sign(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_maximum(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_minimum(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_clip(clt_scope *s, clt_tensor *x, clt_tensor *min, clt_tensor *max);
CLT_API clt_tensor *clt_where(clt_scope *s, clt_tensor *condition, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_ceil(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_floor(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_trunc(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_round(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_real(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_imag(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_conj(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_equal(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_not_equal(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_less(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_less_equal(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_greater(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_greater_equal(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_isfinite(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_isinf(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_isnan(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_signbit(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_logical_and(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_logical_or(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_logical_xor(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_logical_not(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_bitwise_and(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_bitwise_or(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_bitwise_xor(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_bitwise_invert(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_bitwise_left_shift(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_bitwise_right_shift(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_copysign(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_nextafter(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_sqrt(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_rsqrt(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_hypot(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_logaddexp(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_exp(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_expm1(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_log(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_log1p(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_log2(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_log10(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_sin(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_cos(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_tan(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_asin(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_acos(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_atan(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_atan2(clt_scope *s, clt_tensor *y, clt_tensor *x);
CLT_API clt_tensor *clt_sinh(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_cosh(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_tanh(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_asinh(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_acosh(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_atanh(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_erf(clt_scope *s, clt_tensor *x);
#endif
#ifndef CLTENSOR_EVENTS_H
#define CLTENSOR_EVENTS_H
typedef struct clt_event clt_event;
CLT_API clt_event *clt_read_async(clt_scope *s, clt_tensor *x, void *out, size_t bytes);
CLT_API bool clt_event_done(const clt_event *event);
CLT_API clt_status clt_event_wait(clt_scope *s, clt_event *event);
typedef void clt_event_callback(void *user, clt_status status, const char *message);
CLT_API clt_status clt_event_notify(clt_scope *s, clt_event *event, clt_event_callback *callback, void *user);
CLT_API void clt_event_release(clt_event *event);
#endif
#ifndef CLTENSOR_FFT_H
#define CLTENSOR_FFT_H
typedef enum clt_fft_norm {
    CLT_FFT_BACKWARD = 0,
    CLT_FFT_ORTHO = 1,
    CLT_FFT_FORWARD = 2
} clt_fft_norm;
CLT_API clt_tensor *clt_fft(clt_scope *s, clt_tensor *x, int64_t n, int axis, clt_fft_norm norm);
CLT_API clt_tensor *clt_ifft(clt_scope *s, clt_tensor *x, int64_t n, int axis, clt_fft_norm norm);
CLT_API clt_tensor *clt_rfft(clt_scope *s, clt_tensor *x, int64_t n, int axis, clt_fft_norm norm);
CLT_API clt_tensor *clt_ihfft(clt_scope *s, clt_tensor *x, int64_t n, int axis, clt_fft_norm norm);
CLT_API clt_tensor *clt_irfft(clt_scope *s, clt_tensor *x, int64_t n, int axis, clt_fft_norm norm);
CLT_API clt_tensor *clt_hfft(clt_scope *s, clt_tensor *x, int64_t n, int axis, clt_fft_norm norm);
CLT_API clt_tensor *clt_fftn(clt_scope *s, clt_tensor *x, clt_dims sizes, clt_dims axes, clt_fft_norm norm);
CLT_API clt_tensor *clt_ifftn(clt_scope *s, clt_tensor *x, clt_dims sizes, clt_dims axes, clt_fft_norm norm);
CLT_API clt_tensor *clt_rfftn(clt_scope *s, clt_tensor *x, clt_dims sizes, clt_dims axes, clt_fft_norm norm);
CLT_API clt_tensor *clt_irfftn(clt_scope *s, clt_tensor *x, clt_dims sizes, clt_dims axes, clt_fft_norm norm);
CLT_API clt_tensor *clt_fftfreq(clt_scope *s, clt_dtype dtype, int64_t n, double spacing);
CLT_API clt_tensor *clt_rfftfreq(clt_scope *s, clt_dtype dtype, int64_t n, double spacing);
CLT_API clt_tensor *clt_fftshift(clt_scope *s, clt_tensor *x, clt_dims axes);
CLT_API clt_tensor *clt_ifftshift(clt_scope *s, clt_tensor *x, clt_dims axes);
typedef enum clt_convolve_mode {
    CLT_CONVOLVE_FULL = 0,
    CLT_CONVOLVE_SAME = 1,
    CLT_CONVOLVE_VALID = 2
} clt_convolve_mode;
CLT_API clt_tensor *clt_fftconvolve(clt_scope *s, clt_tensor *a, clt_tensor *b, clt_convolve_mode mode,
                                    clt_dims axes);
CLT_API clt_tensor *clt_stft(clt_scope *s, clt_tensor *x, int64_t n, int64_t hop, clt_tensor *window,
                             bool center);
CLT_API clt_tensor *clt_istft(clt_scope *s, clt_tensor *spectra, int64_t n, int64_t hop, clt_tensor *window,
                              bool center, int64_t length);
#endif
#ifndef CLTENSOR_FILES_H
#define CLTENSOR_FILES_H
typedef struct clt_file clt_file;
typedef enum clt_file_format {
    CLT_FILE_AUTO = 0,
    CLT_FILE_NPY = 1,
    CLT_FILE_NPZ = 2,
    CLT_FILE_NPZ_COMPRESSED = 3,
    CLT_FILE_SAFETENSORS = 4,
    CLT_FILE_SHARDED = 5
} clt_file_format;
CLT_API clt_file *clt_file_open(clt_scope *s, const char *path);
CLT_API clt_file *clt_file_inspect(const char *path, char *message, size_t capacity);
CLT_API void clt_file_close(clt_file *file);
CLT_API clt_file_format clt_file_format_of(const clt_file *file);
CLT_API int clt_file_count(const clt_file *file);
CLT_API int clt_file_find(const clt_file *file, const char *name);
CLT_API const char *clt_file_name(const clt_file *file, int index);
CLT_API clt_dtype clt_file_dtype(const clt_file *file, int index);
CLT_API const char *clt_file_dtype_name(const clt_file *file, int index);
CLT_API clt_dims clt_file_shape(const clt_file *file, int index);
CLT_API const char *const *clt_file_metadata(const clt_file *file);
CLT_API clt_tensor *clt_file_load(clt_scope *s, clt_file *file, const char *name);
CLT_API clt_tensor *clt_file_read(clt_scope *s, clt_file *file, const char *name);
CLT_API clt_status clt_save_many(clt_scope *s, const char *path, clt_file_format format, int count,
                                 const char *const *names, clt_tensor *const *tensors,
                                 const char *const *metadata);
CLT_API clt_status clt_save_sharded(clt_scope *s, const char *path, int64_t shard_bytes, int count,
                                    const char *const *names, clt_tensor *const *tensors,
                                    const char *const *metadata);
#endif
#ifndef CLTENSOR_MEMORY_H
#define CLTENSOR_MEMORY_H
enum {
    CLT_ON_HOST = 1,
    CLT_ON_DEVICE = 2
};
CLT_API unsigned clt_residency(const clt_tensor *x);
CLT_API clt_tensor *clt_from_host(clt_scope *s, clt_dtype dtype, clt_dims shape, const void *data);
CLT_API clt_status clt_to_host(clt_scope *s, clt_tensor *x);
CLT_API clt_status clt_prefetch(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_to_device(clt_scope *s, clt_tensor *x);
typedef enum clt_access {
    CLT_READ = 1,
    CLT_READ_WRITE = 3
} clt_access;
typedef void clt_release_callback(void *user);
CLT_API clt_tensor *clt_wrap_host(clt_scope *s, clt_dtype dtype, clt_dims shape, clt_dims strides, void *data,
                                  clt_access access, clt_release_callback *release, void *user);
CLT_API void *clt_allocate_pinned(clt_scope *s, size_t bytes);
CLT_API void clt_free_pinned(void *memory);
CLT_API clt_status clt_sync(clt_scope *s, clt_tensor *x);
CLT_API void *clt_map(clt_scope *s, clt_tensor *x, clt_access access);
CLT_API clt_status clt_unmap(clt_scope *s, clt_tensor *x);
#endif
#ifndef CLTENSOR_GRADIENTS_H
#define CLTENSOR_GRADIENTS_H
typedef struct clt_tape clt_tape;
CLT_API clt_tape *clt_begin_tape(clt_scope *s, int count, clt_tensor *const *parameters);
CLT_API clt_status clt_gradients(clt_scope *s, clt_tape *tape, clt_tensor *result, clt_tensor *seed,
                                 clt_tensor **gradients);
CLT_API clt_status clt_end_tape(clt_scope *s, clt_tape *tape, int count, clt_tensor *const *results);
CLT_API clt_status clt_pull_back(clt_scope *s, clt_tape *tape, int count, clt_tensor *const *seeds, bool keep,
                                 clt_tensor **gradients);
CLT_API void clt_tape_release(clt_tape *tape);
CLT_API bool clt_is_watched(const clt_tensor *x);
CLT_API clt_tensor *clt_stop_gradient(clt_scope *s, clt_tensor *x);
typedef void clt_tensors_callback(clt_scope *s, int input_count, clt_tensor *const *inputs, int output_count,
                                  clt_tensor **outputs, void *user);
CLT_API clt_status clt_custom_vjp(clt_scope *s, int input_count, clt_tensor *const *inputs, int saved_count,
                                  clt_tensor *const *saved, int count, clt_tensor *const *values,
                                  clt_tensor **results, clt_tensors_callback *backward,
                                  clt_release_callback *release, void *user);
CLT_API clt_status clt_checkpoint(clt_scope *s, int input_count, clt_tensor *const *inputs, int output_count,
                                  clt_tensor **outputs, clt_tensors_callback *function,
                                  clt_release_callback *release, void *user);
#endif
#ifndef CLTENSOR_GRAPH_H
#define CLTENSOR_GRAPH_H
typedef struct clt_graph clt_graph;
CLT_API clt_status clt_begin_capture(clt_scope *s);
CLT_API clt_graph *clt_end_capture(clt_scope *s, int count, clt_tensor *const *outputs);
CLT_API clt_status clt_replay(clt_scope *s, clt_graph *graph);
CLT_API void clt_graph_release(clt_graph *graph);
#endif
#ifndef CLTENSOR_INDEXING_H
#define CLTENSOR_INDEXING_H
typedef enum clt_subscript_kind {
    CLT_SUBSCRIPT_INTEGER = 0,
    CLT_SUBSCRIPT_SLICE = 1,
    CLT_SUBSCRIPT_ELLIPSIS = 2,
    CLT_SUBSCRIPT_NEWAXIS = 3,
    CLT_SUBSCRIPT_TENSOR = 4,
    CLT_SUBSCRIPT_WINDOW = 5
} clt_subscript_kind;
typedef struct clt_subscript {
    clt_subscript_kind kind;
    int64_t start, stop, step;
    clt_tensor *tensor;
} clt_subscript;
static inline clt_subscript clt_make_subscript(clt_subscript_kind kind, int64_t start, int64_t stop,
                                               int64_t step, clt_tensor *tensor)
{
    clt_subscript subscript = {kind, start, stop, step, tensor};
    return subscript;
}
#define CLT_AT(index) clt_make_subscript(CLT_SUBSCRIPT_INTEGER, index, 0, 0, NULL)
#define CLT_SLICE(start, stop, step) clt_make_subscript(CLT_SUBSCRIPT_SLICE, start, stop, step, NULL)
#define CLT_RANGE(start, stop) CLT_SLICE(start, stop, 1)
#define CLT_EVERY(step) CLT_SLICE(CLT_NONE, CLT_NONE, step)
#define CLT_ALL CLT_EVERY(1)
#define CLT_ELLIPSIS clt_make_subscript(CLT_SUBSCRIPT_ELLIPSIS, 0, 0, 0, NULL)
#define CLT_NEWAXIS clt_make_subscript(CLT_SUBSCRIPT_NEWAXIS, 0, 0, 0, NULL)
#define CLT_BY(tensor) clt_make_subscript(CLT_SUBSCRIPT_TENSOR, 0, 0, 0, tensor)
#define CLT_WINDOW(start, length) clt_make_subscript(CLT_SUBSCRIPT_WINDOW, 0, length, 0, start)
#ifdef __cplusplus
template <int count> struct clt_subscript_list {
    clt_subscript at[count];
};
template <typename... Items> inline clt_subscript_list<sizeof...(Items)> clt_make_subscripts(Items... items)
{
    return clt_subscript_list<sizeof...(Items)>{{items...}};
}
#define CLT_SUBSCRIPT_ARRAY(...) (clt_make_subscripts(__VA_ARGS__).at)
#else
#define CLT_SUBSCRIPT_ARRAY(...) ((clt_subscript[]){__VA_ARGS__})
#endif
#define CLT_SUBSCRIPTS(...) \
    (int)(sizeof CLT_SUBSCRIPT_ARRAY(__VA_ARGS__) / sizeof(clt_subscript)), CLT_SUBSCRIPT_ARRAY(__VA_ARGS__)
CLT_API clt_tensor *clt_index(clt_scope *s, clt_tensor *x, int count, const clt_subscript *subscripts);
CLT_API clt_status clt_index_put(clt_scope *s, clt_tensor *x, int count, const clt_subscript *subscripts,
                                 clt_tensor *value);
CLT_API clt_status clt_add_at(clt_scope *s, clt_tensor *x, int count, const clt_subscript *subscripts,
                              clt_tensor *value);
CLT_API clt_tensor *clt_take(clt_scope *s, clt_tensor *x, clt_tensor *indices, int64_t axis);
CLT_API clt_tensor *clt_take_along_axis(clt_scope *s, clt_tensor *x, clt_tensor *indices, int64_t axis);
CLT_API clt_status clt_put_along_axis(clt_scope *s, clt_tensor *x, clt_tensor *indices, clt_tensor *value,
                                      int64_t axis);
CLT_API clt_status clt_scatter_add(clt_scope *s, clt_tensor *x, clt_tensor *indices, clt_tensor *value,
                                   int64_t axis);
#endif
#ifndef CLTENSOR_IO_H
#define CLTENSOR_IO_H
#include <stdio.h>
CLT_API clt_tensor *clt_load(clt_scope *s, const char *path);
CLT_API clt_status clt_save(clt_scope *s, const char *path, clt_tensor *x);
CLT_API clt_status clt_print(clt_scope *s, clt_tensor *x, FILE *stream);
CLT_API size_t clt_format(clt_scope *s, clt_tensor *x, const char *name, char *text, size_t capacity);
#endif
#ifndef CLTENSOR_LAYERS_H
#define CLTENSOR_LAYERS_H
typedef struct clt_conv_options {
    clt_dims stride;
    clt_dims dilation;
    clt_dims padding;
    clt_dims padding_after;
    clt_dims output_padding;
    int64_t groups;
    bool channels_last;
    int64_t reserved[8];
} clt_conv_options;
CLT_API clt_tensor *clt_conv(clt_scope *s, clt_tensor *x, clt_tensor *w, clt_tensor *bias,
                             const clt_conv_options *options);
CLT_API clt_tensor *clt_conv_transpose(clt_scope *s, clt_tensor *x, clt_tensor *w, clt_tensor *bias,
                                       const clt_conv_options *options);
typedef struct clt_pool_options {
    clt_dims stride;
    clt_dims dilation;
    clt_dims padding;
    clt_dims padding_after;
    bool ceil_mode;
    bool exclude_padding;
    bool channels_last;
    int64_t reserved[8];
} clt_pool_options;
CLT_API clt_tensor *clt_max_pool(clt_scope *s, clt_tensor *x, clt_dims size, const clt_pool_options *options);
CLT_API clt_tensor *clt_avg_pool(clt_scope *s, clt_tensor *x, clt_dims size, const clt_pool_options *options);
CLT_API clt_tensor *clt_adaptive_avg_pool(clt_scope *s, clt_tensor *x, clt_dims size, bool channels_last);
typedef enum clt_resize_mode {
    CLT_RESIZE_NEAREST = 0,
    CLT_RESIZE_NEAREST_EXACT = 1,
    CLT_RESIZE_LINEAR = 2,
    CLT_RESIZE_CUBIC = 3
} clt_resize_mode;
typedef struct clt_resize_options {
    clt_resize_mode mode;
    bool align_corners;
    bool antialias;
    bool channels_last;
    double scale_factor[3];
    int64_t reserved[8];
} clt_resize_options;
CLT_API clt_tensor *clt_resize(clt_scope *s, clt_tensor *x, clt_dims size, const clt_resize_options *options);
CLT_API clt_tensor *clt_batch_norm(clt_scope *s, clt_tensor *x, clt_tensor *mean, clt_tensor *variance,
                                   clt_tensor *weight, clt_tensor *bias, double epsilon, bool channels_last);
CLT_API clt_tensor *clt_batch_norm_training(clt_scope *s, clt_tensor *x, clt_tensor *running_mean,
                                            clt_tensor *running_variance, clt_tensor *weight,
                                            clt_tensor *bias, double momentum, double epsilon,
                                            bool channels_last);
CLT_API clt_tensor *clt_group_norm(clt_scope *s, clt_tensor *x, int64_t groups, clt_tensor *weight,
                                   clt_tensor *bias, double epsilon, bool channels_last);
#endif
#ifndef CLTENSOR_LINALG_H
#define CLTENSOR_LINALG_H
CLT_API clt_tensor *clt_solve(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_inv(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_solve_triangular(clt_scope *s, clt_tensor *a, clt_tensor *b, bool upper,
                                         bool unitriangular);
CLT_API clt_tensor *clt_cholesky_solve(clt_scope *s, clt_tensor *b, clt_tensor *factor, bool upper);
CLT_API clt_tensor *clt_lstsq(clt_scope *s, clt_tensor *a, clt_tensor *b, double rtol, clt_tensor **residuals,
                              clt_tensor **rank, clt_tensor **singular_values);
CLT_API clt_tensor *clt_pinv(clt_scope *s, clt_tensor *x, clt_tensor *rtol);
CLT_API clt_tensor *clt_matrix_rank(clt_scope *s, clt_tensor *x, clt_tensor *rtol);
CLT_API clt_tensor *clt_cholesky(clt_scope *s, clt_tensor *x, bool upper);
CLT_API clt_status clt_lu(clt_scope *s, clt_tensor *x, clt_tensor **p, clt_tensor **l, clt_tensor **u);
CLT_API clt_status clt_qr(clt_scope *s, clt_tensor *x, bool complete, clt_tensor **q, clt_tensor **r);
CLT_API clt_tensor *clt_det(clt_scope *s, clt_tensor *x);
CLT_API clt_status clt_slogdet(clt_scope *s, clt_tensor *x, clt_tensor **sign, clt_tensor **logabsdet);
CLT_API clt_status clt_eigh(clt_scope *s, clt_tensor *x, bool upper, clt_tensor **values,
                            clt_tensor **vectors);
CLT_API clt_tensor *clt_eigvalsh(clt_scope *s, clt_tensor *x, bool upper);
CLT_API clt_status clt_eig(clt_scope *s, clt_tensor *x, clt_tensor **values, clt_tensor **vectors);
CLT_API clt_tensor *clt_eigvals(clt_scope *s, clt_tensor *x);
CLT_API clt_status clt_svd(clt_scope *s, clt_tensor *x, bool full_matrices, clt_tensor **u,
                           clt_tensor **values, clt_tensor **vh);
CLT_API clt_tensor *clt_svdvals(clt_scope *s, clt_tensor *x);
typedef enum clt_norm_order {
    CLT_NORM_FROBENIUS = 0,
    CLT_NORM_NUCLEAR = 1,
    CLT_NORM_2 = 2,
    CLT_NORM_MINUS_2 = 3,
    CLT_NORM_1 = 4,
    CLT_NORM_MINUS_1 = 5,
    CLT_NORM_INF = 6,
    CLT_NORM_MINUS_INF = 7
} clt_norm_order;
CLT_API clt_tensor *clt_matrix_norm(clt_scope *s, clt_tensor *x, clt_norm_order order, bool keepdims);
CLT_API clt_tensor *clt_cond(clt_scope *s, clt_tensor *x, clt_norm_order order);
CLT_API clt_tensor *clt_matrix_power(clt_scope *s, clt_tensor *x, int64_t n);
CLT_API clt_tensor *clt_expm(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_trace(clt_scope *s, clt_tensor *x, int64_t offset, clt_dtype dtype);
CLT_API clt_tensor *clt_outer(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_cross(clt_scope *s, clt_tensor *a, clt_tensor *b, int axis);
#endif
#ifndef CLTENSOR_MANIPULATION_H
#define CLTENSOR_MANIPULATION_H
CLT_API clt_tensor *clt_concat(clt_scope *s, int count, clt_tensor *const *tensors, int64_t axis);
CLT_API clt_tensor *clt_stack(clt_scope *s, int count, clt_tensor *const *tensors, int axis);
CLT_API clt_tensor *clt_roll(clt_scope *s, clt_tensor *x, clt_dims shifts, clt_dims axes);
CLT_API clt_tensor *clt_tile(clt_scope *s, clt_tensor *x, clt_dims repetitions);
CLT_API clt_tensor *clt_repeat(clt_scope *s, clt_tensor *x, int64_t count, int64_t axis);
CLT_API clt_tensor *clt_repeat_each(clt_scope *s, clt_tensor *x, clt_tensor *counts, int64_t axis);
typedef enum clt_pad_mode {
    CLT_PAD_CONSTANT = 0,
    CLT_PAD_EDGE = 1,
    CLT_PAD_REFLECT = 2,
    CLT_PAD_SYMMETRIC = 3,
    CLT_PAD_WRAP = 4
} clt_pad_mode;
CLT_API clt_tensor *clt_pad(clt_scope *s, clt_tensor *x, clt_dims before, clt_dims after, clt_pad_mode mode,
                            clt_tensor *value);
CLT_API clt_tensor *clt_diff(clt_scope *s, clt_tensor *x, int axis, int order, clt_tensor *prepend,
                             clt_tensor *append);
#endif
#ifndef CLTENSOR_NORMALIZATION_H
#define CLTENSOR_NORMALIZATION_H
CLT_API clt_tensor *clt_logsumexp(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_softmax(clt_scope *s, clt_tensor *x, int axis);
CLT_API clt_tensor *clt_log_softmax(clt_scope *s, clt_tensor *x, int axis);
CLT_API clt_tensor *clt_layer_norm(clt_scope *s, clt_tensor *x, clt_dims axes, clt_tensor *weight,
                                   clt_tensor *bias, double epsilon);
CLT_API clt_tensor *clt_rms_norm(clt_scope *s, clt_tensor *x, clt_dims axes, clt_tensor *weight,
                                 double epsilon);
#endif
#ifndef CLTENSOR_PRODUCTS_H
#define CLTENSOR_PRODUCTS_H
CLT_API clt_tensor *clt_matmul(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_matmul_as(clt_scope *s, clt_tensor *a, clt_tensor *b, clt_dtype dtype);
CLT_API clt_tensor *clt_linear(clt_scope *s, clt_tensor *x, clt_tensor *w, clt_tensor *bias);
CLT_API clt_tensor *clt_scaled_linear(clt_scope *s, clt_tensor *x, clt_tensor *w, clt_tensor *scales,
                                      clt_tensor *bias);
CLT_API clt_tensor *clt_tensordot(clt_scope *s, clt_tensor *a, clt_tensor *b, clt_dims a_axes,
                                  clt_dims b_axes);
CLT_API clt_tensor *clt_vecdot(clt_scope *s, clt_tensor *a, clt_tensor *b, int axis);
CLT_API clt_tensor *clt_einsum(clt_scope *s, const char *subscripts, int count, clt_tensor *const *operands);
#endif
#ifndef CLTENSOR_RANDOM_H
#define CLTENSOR_RANDOM_H
CLT_API clt_tensor *clt_random_bits(clt_scope *s, uint64_t seed, uint64_t draw, clt_dtype dtype,
                                    clt_dims shape);
CLT_API clt_tensor *clt_random_uniform(clt_scope *s, uint64_t seed, uint64_t draw, clt_dtype dtype,
                                       clt_dims shape, double low, double high);
CLT_API clt_tensor *clt_random_normal(clt_scope *s, uint64_t seed, uint64_t draw, clt_dtype dtype,
                                      clt_dims shape, double mean, double deviation);
CLT_API clt_tensor *clt_random_integers(clt_scope *s, uint64_t seed, uint64_t draw, clt_dtype dtype,
                                        clt_dims shape, int64_t low, int64_t high);
CLT_API clt_tensor *clt_random_permutation(clt_scope *s, uint64_t seed, uint64_t draw, int64_t count);
CLT_API clt_tensor *clt_random_bits_at(clt_scope *s, uint64_t seed, clt_tensor *draw, clt_dtype dtype,
                                       clt_dims shape);
CLT_API clt_tensor *clt_random_uniform_at(clt_scope *s, uint64_t seed, clt_tensor *draw, clt_dtype dtype,
                                          clt_dims shape, double low, double high);
CLT_API clt_tensor *clt_random_normal_at(clt_scope *s, uint64_t seed, clt_tensor *draw, clt_dtype dtype,
                                         clt_dims shape, double mean, double deviation);
CLT_API clt_tensor *clt_random_permutation_at(clt_scope *s, uint64_t seed, clt_tensor *draw, int64_t count);
CLT_API clt_tensor *clt_random_integers_at(clt_scope *s, uint64_t seed, clt_tensor *draw, clt_dtype dtype,
                                           clt_dims shape, clt_tensor *low, clt_tensor *high, bool endpoint);
#endif
#ifndef CLTENSOR_REDUCTIONS_H
#define CLTENSOR_REDUCTIONS_H
CLT_API clt_tensor *clt_sum(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_prod(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_sum_as(clt_scope *s, clt_tensor *x, clt_dims axes, clt_dtype dtype, bool keepdims);
CLT_API clt_tensor *clt_prod_as(clt_scope *s, clt_tensor *x, clt_dims axes, clt_dtype dtype, bool keepdims);
CLT_API clt_tensor *clt_mean(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_var(clt_scope *s, clt_tensor *x, clt_dims axes, double correction, bool keepdims);
CLT_API clt_tensor *clt_std(clt_scope *s, clt_tensor *x, clt_dims axes, double correction, bool keepdims);
CLT_API clt_tensor *clt_max(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_min(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_argmax(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_argmin(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_any(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_all(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_count_nonzero(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
#endif
#ifndef CLTENSOR_SCOPE_H
#define CLTENSOR_SCOPE_H
CLT_API clt_scope *clt_open(const char *const *settings);
CLT_API clt_scope *clt_nest(clt_scope *parent);
CLT_API clt_scope *clt_stream(clt_scope *s);
CLT_API clt_scope *clt_branch(clt_scope *s);
CLT_API void clt_clear(clt_scope *s);
CLT_API void clt_clear_except(clt_scope *s, int count, clt_tensor *const *kept);
CLT_API void clt_close(clt_scope *s);
CLT_API clt_tensor *clt_keep(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_retain(clt_tensor *x);
CLT_API void clt_release(clt_tensor *x);
CLT_API clt_tensor *clt_detach(clt_scope *s, clt_tensor *x);
CLT_API clt_status clt_error(const clt_scope *s);
CLT_API const char *clt_error_message(const clt_scope *s);
CLT_API void clt_clear_error(clt_scope *s);
CLT_API void clt_fail(clt_scope *s, clt_status status, const char *message);
typedef bool clt_progress_callback(void *user, int done, int total);
CLT_API clt_status clt_warm(clt_scope *s, clt_progress_callback *progress, void *user);
typedef enum clt_counter_id {
    CLT_UPLOADS = 0,
    CLT_DOWNLOADS = 1,
    CLT_UPLOAD_BYTES = 2,
    CLT_DOWNLOAD_BYTES = 3,
    CLT_LAUNCHES = 4,
    CLT_COMPILES = 5,
    CLT_DISK_HITS = 6,
    CLT_DEVICE_BYTES = 7,
    CLT_DEVICE_PEAK = 8,
    CLT_POOL_BYTES = 9,
    CLT_WRITTEN_BYTES = 10,
    CLT_COMPILES_AWAITED = 11,
    CLT_GENERIC_LAUNCHES = 12
} clt_counter_id;
CLT_API uint64_t clt_counter(const clt_scope *s, clt_counter_id id);
typedef void clt_log_callback(void *user, const char *text);
CLT_API void clt_log_to(clt_scope *s, clt_log_callback *callback, void *user);
typedef void clt_wait_callback(void *user);
CLT_API void clt_while_waiting(clt_scope *s, clt_wait_callback *callback, void *user);
#endif
#ifndef CLTENSOR_SEARCHING_H
#define CLTENSOR_SEARCHING_H
typedef enum clt_side {
    CLT_SIDE_LEFT = 0,
    CLT_SIDE_RIGHT = 1
} clt_side;
CLT_API clt_tensor *clt_searchsorted(clt_scope *s, clt_tensor *sorted, clt_tensor *values, clt_side side,
                                     clt_tensor *sorter);
CLT_API clt_tensor *clt_isin(clt_scope *s, clt_tensor *x, clt_tensor *set, bool invert);
#endif
#ifndef CLTENSOR_SELECTION_H
#define CLTENSOR_SELECTION_H
CLT_API clt_tensor *clt_flatnonzero(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_nonzero(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_masked_select(clt_scope *s, clt_tensor *x, clt_tensor *mask);
#endif
#ifndef CLTENSOR_SETS_H
#define CLTENSOR_SETS_H
CLT_API clt_tensor *clt_unique_all(clt_scope *s, clt_tensor *x, clt_tensor **indices,
                                   clt_tensor **inverse_indices, clt_tensor **counts);
CLT_API clt_tensor *clt_unique_counts(clt_scope *s, clt_tensor *x, clt_tensor **counts);
CLT_API clt_tensor *clt_unique_inverse(clt_scope *s, clt_tensor *x, clt_tensor **inverse_indices);
CLT_API clt_tensor *clt_unique_values(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_bincount(clt_scope *s, clt_tensor *x, clt_tensor *weights, int64_t minlength);
#endif
#ifndef CLTENSOR_SORTING_H
#define CLTENSOR_SORTING_H
CLT_API clt_tensor *clt_sort(clt_scope *s, clt_tensor *x, int64_t axis, bool descending);
CLT_API clt_tensor *clt_argsort(clt_scope *s, clt_tensor *x, int64_t axis, bool descending);
CLT_API clt_tensor *clt_sort_with_indices(clt_scope *s, clt_tensor *x, int64_t axis, bool descending,
                                          clt_tensor **indices);
CLT_API clt_tensor *clt_top_k(clt_scope *s, clt_tensor *x, int64_t k, int axis, bool largest,
                              clt_tensor **indices);
#endif
#ifndef CLTENSOR_SPARSE_H
#define CLTENSOR_SPARSE_H
typedef struct clt_csr clt_csr;
CLT_API clt_csr *clt_csr_from_parts(clt_scope *s, clt_tensor *data, clt_tensor *indices, clt_tensor *indptr,
                                    clt_dims shape);
CLT_API clt_csr *clt_csr_from_coordinates(clt_scope *s, clt_tensor *data, clt_tensor *rows,
                                          clt_tensor *columns, clt_dims shape);
CLT_API clt_csr *clt_csr_from_dense(clt_scope *s, clt_tensor *x);
CLT_API clt_csr *clt_csr_load(clt_scope *s, const char *path);
CLT_API clt_csr *clt_csr_with_data(clt_scope *s, const clt_csr *a, clt_tensor *data);
CLT_API void clt_csr_release(clt_csr *a);
CLT_API clt_dtype clt_csr_dtype_of(const clt_csr *a);
CLT_API clt_dims clt_csr_shape_of(const clt_csr *a);
CLT_API int64_t clt_csr_nnz_of(const clt_csr *a);
CLT_API clt_tensor *clt_csr_data(clt_scope *s, const clt_csr *a);
CLT_API clt_tensor *clt_csr_indices(clt_scope *s, const clt_csr *a);
CLT_API clt_tensor *clt_csr_rows(clt_scope *s, const clt_csr *a);
CLT_API clt_tensor *clt_csr_indptr(clt_scope *s, const clt_csr *a);
CLT_API clt_tensor *clt_csr_to_dense(clt_scope *s, const clt_csr *a);
CLT_API clt_tensor *clt_csr_matmul(clt_scope *s, const clt_csr *a, clt_tensor *x);
CLT_API clt_tensor *clt_matmul_csr(clt_scope *s, clt_tensor *x, const clt_csr *a);
CLT_API clt_csr *clt_csr_transpose(clt_scope *s, const clt_csr *a);
CLT_API clt_csr *clt_csr_multiply(clt_scope *s, const clt_csr *a, clt_tensor *factor);
CLT_API clt_tensor *clt_csr_diagonal(clt_scope *s, const clt_csr *a, int64_t k);
CLT_API clt_tensor *clt_csr_sum(clt_scope *s, const clt_csr *a, int64_t axis);
typedef clt_tensor *clt_operator_callback(clt_scope *s, clt_tensor *x, void *user);
typedef struct clt_cg_options {
    double rtol, atol;
    int64_t max_iterations;
    int64_t check_every;
    clt_tensor *x0;
    clt_tensor *diagonal;
    clt_operator_callback *precondition;
    void *precondition_user;
    int64_t reserved[8];
} clt_cg_options;
typedef struct clt_cg_report {
    bool converged;
    bool broke_down;
    int64_t iterations;
    double residual;
    int64_t reserved[8];
} clt_cg_report;
CLT_API clt_tensor *clt_cg(clt_scope *s, const clt_csr *a, clt_tensor *b, const clt_cg_options *options,
                           clt_cg_report *report);
CLT_API clt_tensor *clt_cg_operator(clt_scope *s, clt_operator_callback *apply, void *user, clt_tensor *b,
                                    const clt_cg_options *options, clt_cg_report *report);
#endif
#ifndef CLTENSOR_STATISTICS_H
#define CLTENSOR_STATISTICS_H
CLT_API clt_tensor *clt_nansum(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_nanmean(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_nanvar(clt_scope *s, clt_tensor *x, clt_dims axes, double correction, bool keepdims);
CLT_API clt_tensor *clt_nanstd(clt_scope *s, clt_tensor *x, clt_dims axes, double correction, bool keepdims);
CLT_API clt_tensor *clt_nanmax(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_nanmin(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_nan_to_num(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_average(clt_scope *s, clt_tensor *x, clt_tensor *weights, clt_dims axes,
                                bool keepdims);
CLT_API clt_tensor *clt_quantile(clt_scope *s, clt_tensor *x, double q, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_median(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
CLT_API clt_tensor *clt_vector_norm(clt_scope *s, clt_tensor *x, clt_dims axes, double order, bool keepdims);
CLT_API clt_tensor *clt_cov(clt_scope *s, clt_tensor *x, double correction);
CLT_API clt_tensor *clt_corrcoef(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_histogram(clt_scope *s, clt_tensor *x, clt_tensor *edges, clt_tensor *weights);
CLT_API clt_tensor *clt_interp(clt_scope *s, clt_tensor *x, clt_tensor *xp, clt_tensor *fp);
CLT_API clt_tensor *clt_isclose(clt_scope *s, clt_tensor *a, clt_tensor *b, double relative, double absolute,
                                bool equal_nan);
CLT_API clt_tensor *clt_allclose(clt_scope *s, clt_tensor *a, clt_tensor *b, double relative, double absolute,
                                 bool equal_nan);
CLT_API clt_tensor *clt_array_equal(clt_scope *s, clt_tensor *a, clt_tensor *b);
#endif
#ifndef CLTENSOR_TENSOR_H
#define CLTENSOR_TENSOR_H
CLT_API clt_dtype clt_dtype_of(const clt_tensor *x);
CLT_API int clt_rank_of(const clt_tensor *x);
CLT_API clt_dims clt_shape_of(const clt_tensor *x);
CLT_API clt_dims clt_strides_of(const clt_tensor *x);
CLT_API int64_t clt_size_of(const clt_tensor *x);
CLT_API int64_t clt_length_of(const clt_tensor *x, int axis);
CLT_API clt_status clt_eval(clt_scope *s, clt_tensor *x);
CLT_API clt_status clt_eval_many(clt_scope *s, int count, clt_tensor *const *tensors);
CLT_API clt_status clt_precompile(clt_scope *s, int count, clt_tensor *const *tensors);
CLT_API clt_status clt_wait(clt_scope *s);
CLT_API clt_status clt_read(clt_scope *s, clt_tensor *x, void *out, size_t bytes);
CLT_API double clt_item(clt_scope *s, clt_tensor *x);
CLT_API clt_status clt_assign(clt_scope *s, clt_tensor *target, clt_tensor *value);
CLT_API clt_status clt_write(clt_scope *s, clt_tensor *x, const void *data, size_t bytes);
CLT_API size_t clt_explain(clt_scope *s, clt_tensor *x, char *text, size_t capacity);
#endif
#ifndef CLTENSOR_TRAINING_H
#define CLTENSOR_TRAINING_H
typedef enum clt_reduction_mode {
    CLT_REDUCTION_MEAN = 0,
    CLT_REDUCTION_SUM = 1,
    CLT_REDUCTION_NONE = 2
} clt_reduction_mode;
typedef struct clt_cross_entropy_options {
    clt_tensor *weight;
    clt_tensor *ignore_index;
    double label_smoothing;
    clt_reduction_mode reduction;
    bool channels_last;
    int64_t reserved[8];
} clt_cross_entropy_options;
CLT_API clt_tensor *clt_cross_entropy(clt_scope *s, clt_tensor *logits, clt_tensor *labels,
                                      const clt_cross_entropy_options *options);
CLT_API clt_tensor *clt_dropout(clt_scope *s, clt_tensor *x, double p, uint64_t seed, uint64_t draw);
CLT_API clt_tensor *clt_dropout_at(clt_scope *s, clt_tensor *x, double p, uint64_t seed, clt_tensor *draw);
CLT_API clt_tensor *clt_total_norm(clt_scope *s, int count, clt_tensor *const *tensors, double order);
CLT_API clt_tensor *clt_clip_grad_norm(clt_scope *s, int count, clt_tensor *const *gradients, double max_norm,
                                       double order);
typedef struct clt_optimizer clt_optimizer;
typedef struct clt_sgd_options {
    double momentum, dampening;
    double weight_decay;
    const double *weight_decays;
    double max_grad_norm;
    bool nesterov;
    int64_t reserved[8];
} clt_sgd_options;
typedef struct clt_adamw_options {
    double betas[2];
    double eps;
    double weight_decay;
    const double *weight_decays;
    double max_grad_norm;
    int64_t reserved[8];
} clt_adamw_options;
CLT_API clt_optimizer *clt_sgd(clt_scope *s, int count, clt_tensor *const *parameters,
                               const clt_sgd_options *options);
CLT_API clt_optimizer *clt_adamw(clt_scope *s, int count, clt_tensor *const *parameters,
                                 const clt_adamw_options *options);
CLT_API clt_status clt_optimizer_step(clt_scope *s, clt_optimizer *optimizer, int count,
                                      clt_tensor *const *gradients, clt_tensor *lr);
CLT_API int clt_optimizer_state_count(const clt_optimizer *optimizer);
CLT_API const char *clt_optimizer_state_name(const clt_optimizer *optimizer, int index);
CLT_API clt_tensor *clt_optimizer_state(clt_scope *s, const clt_optimizer *optimizer, int index);
CLT_API void clt_optimizer_release(clt_optimizer *optimizer);
#endif
#ifndef CLTENSOR_VIEWS_H
#define CLTENSOR_VIEWS_H
CLT_API clt_tensor *clt_reshape(clt_scope *s, clt_tensor *x, clt_dims shape);
typedef enum clt_copy_mode {
    CLT_COPY_IF_NEEDED = 0,
    CLT_COPY_ALWAYS = 1,
    CLT_COPY_NEVER = 2
} clt_copy_mode;
CLT_API clt_tensor *clt_reshape_with(clt_scope *s, clt_tensor *x, clt_dims shape, clt_copy_mode copy);
CLT_API clt_tensor *clt_ravel(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_permute_dims(clt_scope *s, clt_tensor *x, clt_dims axes);
CLT_API clt_tensor *clt_matrix_transpose(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_swapaxes(clt_scope *s, clt_tensor *x, int first, int second);
CLT_API clt_tensor *clt_moveaxis(clt_scope *s, clt_tensor *x, clt_dims source, clt_dims destination);
CLT_API clt_tensor *clt_slice(clt_scope *s, clt_tensor *x, int axis, int64_t start, int64_t stop,
                              int64_t step);
CLT_API clt_tensor *clt_select(clt_scope *s, clt_tensor *x, int axis, int64_t index);
CLT_API clt_tensor *clt_flip(clt_scope *s, clt_tensor *x, clt_dims axes);
CLT_API clt_tensor *clt_rot90(clt_scope *s, clt_tensor *x, int turns, int first, int second);
CLT_API clt_tensor *clt_expand_dims(clt_scope *s, clt_tensor *x, clt_dims axes);
CLT_API clt_tensor *clt_squeeze(clt_scope *s, clt_tensor *x, clt_dims axes);
CLT_API clt_tensor *clt_broadcast_to(clt_scope *s, clt_tensor *x, clt_dims shape);
CLT_API clt_status clt_broadcast_arrays(clt_scope *s, int count, clt_tensor *const *tensors,
                                        clt_tensor **results);
CLT_API clt_status clt_broadcast_shapes(clt_scope *s, int count, const clt_dims *shapes, clt_dims *result);
CLT_API clt_status clt_unstack(clt_scope *s, clt_tensor *x, int axis, int count, clt_tensor **results);
CLT_API clt_status clt_split(clt_scope *s, clt_tensor *x, int axis, int count, const int64_t *sizes,
                             clt_tensor **results);
CLT_API clt_tensor *clt_as_strided(clt_scope *s, clt_tensor *x, clt_dims shape, clt_dims strides,
                                   int64_t offset);
CLT_API clt_tensor *clt_view(clt_scope *s, clt_tensor *x, clt_dtype dtype);
CLT_API clt_tensor *clt_view_as_real(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_diagonal(clt_scope *s, clt_tensor *x, int64_t k, int first, int second);
CLT_API clt_tensor *clt_sliding_window_view(clt_scope *s, clt_tensor *x, clt_dims window, clt_dims axes);
CLT_API clt_tensor *clt_sliding_window_view_with(clt_scope *s, clt_tensor *x, clt_dims window, clt_dims axes,
                                                 clt_dims step);
#endif
