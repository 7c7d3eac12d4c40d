/* What the kernels share that serve several arrays in one launch.
 *
 * Each array has a *slot* among the parameters, and a run of work-groups that each take CHUNK of its elements.
 * Half types are stored as S and computed as T. Whatever is kept at the precision of T is *wide*.
 * With ALIGNED, every array starts at a multiple of a vector's size. */

#define SLOTS 8
#define FOR_SLOTS(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7)

/* The last vector of an array may have only `left` elements. Its other lanes read as zeros. */
#define DEFINE_ACCESS(name, Stored, FUNCTION_LOAD, FUNCTION_STORE, decode, encode) \
    INLINE T load_##name(global const Stored *array, long at, long left)           \
    {                                                                              \
        if (left >= WIDTH)                                                         \
            return FUNCTION_LOAD(array, at);                                       \
        BY_LANE(Stored) lanes;                                                     \
        _Pragma("unroll") for (int i = 0; i < WIDTH; i++)                          \
            lanes.lane[i] = i < left ? array[at + i] : 0;                          \
        return decode(lanes.all);                                                  \
    }                                                                              \
    INLINE void store_##name(global Stored *array, long at, long left, T value)    \
    {                                                                              \
        if (left >= WIDTH) {                                                       \
            FUNCTION_STORE(array, at, value);                                      \
            return;                                                                \
        }                                                                          \
        BY_LANE(Stored) lanes = {encode(value)};                                   \
        _Pragma("unroll") for (int i = 0; i < WIDTH; i++)                          \
            if (i < left)                                                          \
                array[at + i] = lanes.lane[i];                                     \
    }

#if ALIGNED
DEFINE_ACCESS(stored, S, FN(load_aligned), FN(store_aligned), FN(decode), FN(encode))
#else
DEFINE_ACCESS(stored, S, FN(load), FN(store), FN(decode), FN(encode))
#endif

#if HALVES && ALIGNED
DEFINE_ACCESS(wide, E, OF(f32, load_aligned), OF(f32, store_aligned), (T), (T))
#elif HALVES
DEFINE_ACCESS(wide, E, OF(f32, load), OF(f32, store), (T), (T))
#else
#define load_wide load_stored
#define store_wide store_stored
#endif

/* A loop over the vectors of this work-item, in the `number`th chunk of `size` elements. */
#define FOR_VECTORS(at, number, size) \
    for (long at = (number) * CHUNK + get_local_id(0) * WIDTH, end = min(((number) + 1) * CHUNK, size); at < end; at += GROUP * WIDTH)
