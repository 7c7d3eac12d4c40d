/* Random numbers with no hidden state.
 *
 * A `seed` and a `draw` name a stream of 32-bit words: word i is lane i % 4 of Philox4x32-10, with the seed
 * as its key and the 64-bit numbers i / 4 and `draw` as its counter, low halves first. Give each call its own
 * `draw`. An element depends only on the stream and its row-major index, so the calls fuse like any
 * elementwise work, and all but clt_random_normal give the same bits on every device.
 * Not for cryptography. */
#ifndef CLTENSOR_RANDOM_H
#define CLTENSOR_RANDOM_H

#include <cltensor/types.h>

/* The stream itself, as CLT_U32, or as CLT_U64 from pairs of words, low half first. */
CLT_API clt_tensor *clt_random_bits(clt_scope *s, uint64_t seed, uint64_t draw, clt_dtype dtype,
                                    clt_dims shape);

/* Real floats, uniform in [low, high) once both are rounded to `dtype`; `low` if they are equal then.
 * The bounds are finite and in order. */
CLT_API clt_tensor *clt_random_uniform(clt_scope *s, uint64_t seed, uint64_t draw, clt_dtype dtype,
                                       clt_dims shape, double low, double high);

/* Real floats, normal with that mean and standard deviation, which are finite; the latter is not negative. */
CLT_API clt_tensor *clt_random_normal(clt_scope *s, uint64_t seed, uint64_t draw, clt_dtype dtype,
                                      clt_dims shape, double mean, double deviation);

/* Integers or bools, uniform in [low, high), which is not empty and fits `dtype`. Each is scaled from 64
 * random bits, so a value's probability is off by at most 2^-64. */
CLT_API clt_tensor *clt_random_integers(clt_scope *s, uint64_t seed, uint64_t draw, clt_dtype dtype,
                                        clt_dims shape, int64_t low, int64_t high);

/* 0 to count - 1 in random order, as i64. To shuffle a tensor, pass it to clt_take. */
CLT_API clt_tensor *clt_random_permutation(clt_scope *s, uint64_t seed, uint64_t draw, int64_t count);

/* The same numbers, with the draw in an integer tensor of rank 0, which is converted to u64. A replay repeats
 * a draw that is a C number, but reads this one anew: advance it among the captured calls, with
 * clt_assign(s, draw, clt_add(s, draw, clt_int(s, 1))). */
CLT_API clt_tensor *clt_random_bits_at(clt_scope *s, uint64_t seed, clt_tensor *draw, clt_dtype dtype,
                                       clt_dims shape);
CLT_API clt_tensor *clt_random_uniform_at(clt_scope *s, uint64_t seed, clt_tensor *draw, clt_dtype dtype,
                                          clt_dims shape, double low, double high);
CLT_API clt_tensor *clt_random_normal_at(clt_scope *s, uint64_t seed, clt_tensor *draw, clt_dtype dtype,
                                         clt_dims shape, double mean, double deviation);
CLT_API clt_tensor *clt_random_permutation_at(clt_scope *s, uint64_t seed, clt_tensor *draw, int64_t count);

/* Likewise for clt_random_integers, over any range of any integer type. `low` and `high` are weak integers,
 * from clt_int or clt_uint. With `endpoint` the range includes `high`. */
CLT_API clt_tensor *clt_random_integers_at(clt_scope *s, uint64_t seed, clt_tensor *draw, clt_dtype dtype,
                                           clt_dims shape, clt_tensor *low, clt_tensor *high, bool endpoint);

#endif
