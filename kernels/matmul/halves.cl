/* More of decoding.cl, for the products that need it: whatever a file mentions is compiled with it. */
#define DECODED_2(stored) OF(f16, decode)(stored)
#define DECODED_3(stored) OF(bf16, decode)(stored)
