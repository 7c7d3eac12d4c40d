/* The way of one operand from global to local memory in gpu.cl, which includes this for each. OWN(name) is that
 * operand's macro or function. */

struct OWN(reader) {
    global const OWN(TYPE) *from; /* the present stretch; or the input, if these are windows */
    VECTOR(OWN(TYPE)) stored[LOADS(OWN(TILE))];
    int outer, inner; /* of the stretch's first element */
#if OWN(SCALED)
    T scales[LOADS(OWN(TILE))];
#endif
#if OWN(WINDOW)
    struct spot outers[OWN(ALONG_K) ? LOADS(OWN(TILE)) : 4]; /* of each vector, or of the lanes of all */
#endif
};

INLINE void OWN(start)(struct OWN(reader) *r, global const OWN(TYPE) *from, const struct matrices *x,
                       const struct tiling *t, const struct piece *piece, int outer, int end)
{
    r->outer = outer;
    r->inner = piece->first;
#if OWN(WINDOW)
    r->from = from + matrix_of(x, piece);
    UNROLL for (int i = 0; i < (OWN(ALONG_K) ? LOADS(OWN(TILE)) : 4); i++) {
        const int2 place = place_of(OWN(ALONG_K) ? i : 0, OWN(TILE), OWN(ALONG_K));
        r->outers[i] = outer_spot(&t->window, outer + place.x + (OWN(ALONG_K) ? 0 : i), end);
    }
#else
    r->from = from + start_of(x, piece, outer);
#endif
}

/* Starts loading a stretch, with padding beyond `left` elements along each axis, and moves on to the next. */
INLINE void OWN(fetch)(struct OWN(reader) *r, const struct matrices *x, const struct tiling *t,
                       global const E *scales, int2 left)
{
    UNROLL for (int load = 0; load < LOADS(OWN(TILE)); load++) {
        const int2 place = place_of(load, OWN(TILE), OWN(ALONG_K));
        const bool inside = takes_part(load, OWN(TILE)) & (place.x < left.x) & (place.y < left.y);
        const int count = !inside ? 0 : OWN(ALONG_K) ? left.y - place.y : left.x - place.x;
        BY_LANE(OWN(TYPE)) vector = {(VECTOR(OWN(TYPE)))OWN(PADDING)};
#if OWN(WINDOW)
        UNROLL for (int lane = 0; lane < (OWN(ALIGNED) ? 1 : 4); lane++) {
            const struct spot inner = inner_spot(&t->window, r->inner + place.y + OWN(ALONG_K) * lane);
            const struct spot *outer = &r->outers[OWN(ALONG_K) ? load : lane];
            global const OWN(TYPE) *from = r->from + offset_of(outer, &inner);
            if ((OWN(ALONG_K) && !OWN(ALIGNED) ? lane < count : inside) & is_inside(&t->window, outer, &inner)) {
                if (OWN(ALIGNED))
                    vector.all = *(global const VECTOR(OWN(TYPE)) *)from;
                else
                    vector.lane[lane] = *from;
            }
        }
#else
        global const OWN(TYPE) *from = r->from + place.x * x->outer_stride + place.y * x->inner_stride;
        const long stride = OWN(ALONG_K) ? x->inner_stride : x->outer_stride;
        if (!OWN(ALIGNED)) {
            UNROLL for (int lane = 0; lane < 4; lane++)
                vector.lane[lane] = lane < count ? from[lane * stride] : OWN(PADDING);
        } else if (inside) {
            vector.all = *(global const VECTOR(OWN(TYPE)) *)from;
        }
#endif
        r->stored[load] = vector.all;
#if OWN(SCALED)
        /* An aligned vector along a line lies within one block. */
        BY_LANE(E) factors;
        UNROLL for (int lane = 0; lane < 4; lane++) {
            const int2 own = (int2)(r->outer, r->inner) + place + (OWN(ALONG_K) ? (int2)(0, lane) : (int2)(lane, 0));
            factors.lane[lane] = lane && OWN(ALONG_K) && OWN(ALIGNED) ? factors.lane[0]
                                 : lane < count                       ? scales[scale_at(&t->scaling, own.x, own.y)]
                                                                      : 0;
        }
        r->scales[load] = factors.all;
#endif
    }
    r->inner += TILE_K;
    r->from += OWN(WINDOW) ? 0 : TILE_K * x->inner_stride;
}

INLINE void OWN(stash)(const struct OWN(reader) *r, local T *lines)
{
    UNROLL for (int load = 0; load < LOADS(OWN(TILE)); load++) {
        T values = DECODED(OWN(CODING), r->stored[load]);
        if (OWN(CODING))
            values = ROUNDED(values);
#if OWN(SCALED)
        values = ROUNDED(values * r->scales[load]);
#endif
        stash(lines, values, load, OWN(TILE), OWN(ALONG_K));
    }
}

#undef OWN
