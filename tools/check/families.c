/* The table of families. Those that the others build on come first. */
#include "families.h"

#define MATMUL(name) "CLTENSOR_MATMUL=" #name
#define OTHER_BACKENDS                              \
    {                                               \
        MATMUL(gpu), MATMUL(cpu), MATMUL(reduction) \
    }
#define GENERIC                   \
    "CLTENSOR_COMPILE=never",     \
    {                             \
        "CLTENSOR_COMPILE=always" \
    }

const struct family families[] = {
    {"maps", {check_maps}, NULL, {NULL}},
    {"functions", {check_functions}, NULL, {NULL}},
    {"reductions", {check_reductions}, NULL, {NULL}},
    {"random", {check_random_numbers}, NULL, {NULL}},
    {"binaries", {check_binaries}, NULL, {"CLTENSOR_CACHE_DIR="}},
    {"scans", {check_scans}, NULL, {NULL}},
    {"sorts", {check_sorts}, NULL, {NULL}},
    {"searches", {check_searches}, NULL, {NULL}},
    {"scatters", {check_scatters}, NULL, {NULL}},
    {"generic", {check_maps, check_functions, check_reductions, check_random_numbers}, GENERIC},
    {"stand-ins", {check_scans, check_sorts, check_searches, check_scatters, check_products}, GENERIC},
    {"matmul-thin", {check_thin_products}, NULL, OTHER_BACKENDS},
    {"matmul-cpu", {check_products, check_half_products}, MATMUL(cpu), OTHER_BACKENDS},
    {"matmul-gpu", {check_products, check_half_products}, MATMUL(gpu), OTHER_BACKENDS},
    {"matmul-clblast", {check_products}, MATMUL(clblast), OTHER_BACKENDS},
    {"matmul-mma", {check_products, check_half_products}, MATMUL(mma), OTHER_BACKENDS},
    {"matmul-wgmma", {check_half_products}, MATMUL(wgmma), {MATMUL(mma), MATMUL(gpu)}},
    {"convolution", {check_convolutions}, NULL, OTHER_BACKENDS},
    {"attention", {check_attention}, NULL, {MATMUL(mma), MATMUL(gpu), MATMUL(cpu), MATMUL(reduction)}},
    {"fft", {check_transforms}, NULL, {"CLTENSOR_FFT=generic", "CLTENSOR_FFT=vkfft"}},
    {"fft-generic", {check_transforms}, "CLTENSOR_FFT=generic", {"CLTENSOR_FFT=vkfft"}},
    {"fft-vkfft", {check_transforms}, "CLTENSOR_FFT=vkfft", {"CLTENSOR_FFT=generic"}},
    {"linalg", {check_linear_algebra}, NULL, OTHER_BACKENDS},
    {"sparse", {check_sparse_products}, NULL, {NULL}},
    {"gradients", {check_gradients}, NULL, OTHER_BACKENDS},
    {"speed", {check_speed}, NULL, OTHER_BACKENDS},
};

const int family_count = COUNT_OF(families);
