/* For fft/pass.cl: moving WIDTH columns between memory and the lanes of a room. */

/* Where each lane's line is, and the position in it of the column's first element. A *row* is one element
 * of each column. */
struct columns {
    long line[WIDTH];
    uint start[WIDTH];
};

/* How many rows ahead a CPU is asked for elements that lie far apart, which it would not foresee. */
#define FORESIGHT 16

/* What holds for all rows. */
struct survey {
    uint lowest, highest;            /* of the starts */
    bool adjacent;                   /* a row's elements are complex, and follow each other in memory */
    long at[WIDTH], mirrored[WIDTH]; /* where the first row and its mirror image lie */
};

INLINE struct survey survey_of(struct side side, const struct columns *columns)
{
    struct survey survey = {.lowest = UINT_MAX, .adjacent = side.form != REAL_FORM};
    UNROLL for (int k = 0; k < WIDTH; k++) {
        survey.at[k] = columns->line[k] + columns->start[k] * side.stride;
        survey.mirrored[k] = columns->line[k] + ((long)side.period - columns->start[k]) * side.stride;
        survey.adjacent &= survey.at[k] == survey.at[0] + 2 * k;
        survey.lowest = min(survey.lowest, columns->start[k]);
        survey.highest = max(survey.highest, columns->start[k]);
    }
    return survey;
}

/* Whether all positions from `low` to `high` are stored, and as they are. */
INLINE bool is_plain(struct side side, uint low, uint high)
{
    bool within_half = low > 0 && 2 * high < side.period;
    return WIDTH > 1 && high < side.length && (side.form != HALF_SPECTRUM_FORM || within_half);
}

#if WIDTH == 1
#define Row Pair
#else
#define Row PASTE(E, BY_BITS(16, 8))
#endif

/* One element of each column, interleaved as in memory. */
typedef union {
    Row all;
    Pair lane[WIDTH];
} Lanes;

#if NATIVE_CLANG
typedef Pair __attribute__((aligned(sizeof(E)))) LoosePair;
#define READ_PAIR(from) (*(global const LoosePair *)(from))
#define WRITE_PAIR(to, value) (*(global LoosePair *)(to) = (value))
#else
#define READ_PAIR(from) vload2(0, from)
#define WRITE_PAIR(to, value) vstore2(value, 0, to)
#endif

INLINE Complex parted(Lanes row)
{
#if NATIVE_CLANG
    return (Complex){row.all.even, row.all.odd};
#else
    BY_LANE(E) re, im;
    UNROLL for (int k = 0; k < WIDTH; k++) {
        re.lane[k] = row.lane[k].x;
        im.lane[k] = row.lane[k].y;
    }
    return (Complex){re.all, im.all};
#endif
}

INLINE Lanes interleaved(Complex v)
{
    Lanes row;
    BY_LANE(E) re = {.all = v.re}, im = {.all = v.im};
    UNROLL for (int k = 0; k < WIDTH; k++)
        row.lane[k] = (Pair)(re.lane[k], im.lane[k]);
    return row;
}

INLINE Complex factors_at(global const Pair *factors, const struct columns *columns, const struct survey *survey,
                          uint distance)
{
    if (survey->lowest == survey->highest)
        return in_every_lane(factors[survey->lowest + distance]);
    Lanes row;
    UNROLL for (int k = 0; k < WIDTH; k++)
        row.lane[k] = factors[columns->start[k] + distance];
    return parted(row);
}

INLINE Complex gathered(global const E *from, const long *at, E sign)
{
    Lanes row;
    UNROLL for (int k = 0; k < WIDTH; k++)
        row.lane[k] = READ_PAIR(from + at[k]);
    Complex v = parted(row);
    return (Complex){v.re, v.im * sign};
}

INLINE Complex read_row(struct side side, global const E *from, const struct columns *columns,
                        const struct survey *survey, uint distance, long ahead)
{
    uint low = survey->lowest + distance, high = survey->highest + distance;
    bool halved = side.form == HALF_SPECTRUM_FORM;
    E sign = side.conjugates ? -1 : 1;
    global const E *base = from + distance * side.stride;
    if (is_plain(side, low, high)) {
        if (survey->adjacent) {
            long neighbours[WIDTH];
            UNROLL for (int k = 0; k < WIDTH; k++)
                neighbours[k] = 2 * k;
            READ_SOON(base + survey->at[0] + ahead);
            READ_SOON(base + survey->at[WIDTH - 1] + ahead);
            return gathered(base + survey->at[0], neighbours, sign);
        }
        if (side.form != REAL_FORM)
            return gathered(base, survey->at, sign);
        BY_LANE(E) reals;
        UNROLL for (int k = 0; k < WIDTH; k++)
            reals.lane[k] = base[survey->at[k]];
        return (Complex){reals.all, (T)0};
    }
    if (halved && high < side.period && is_plain(side, side.period - high, side.period - low))
        return gathered(from - distance * side.stride, survey->mirrored, -sign);
    if (low >= (halved ? side.period : side.length))
        return (Complex){(T)0, (T)0};
    Lanes row;
    for (int k = 0; k < WIDTH; k++)
        row.lane[k] = read_element(side, from + columns->line[k], columns->start[k] + distance);
    return parted(row);
}

/* The elements of a column lie `step` positions apart. */
APART void read_columns(ROOM Complex *column, uint count, struct side side, global const E *from,
                        const struct columns *columns, uint step, global const Pair *factors)
{
    struct survey survey = survey_of(side, columns);
    for (uint r = 0; r < count; r++) {
        Complex v = read_row(side, from, columns, &survey, r * step, FORESIGHT * side.stride * step);
        column[r] = factors ? times(v, conjugate(factors_at(factors, columns, &survey, r * step))) : v;
    }
}

APART void write_columns(struct room room, uint count, struct side side, global E *to,
                         const struct columns *columns, uint step, global const Pair *factors, E scale)
{
    struct survey survey = survey_of(side, columns);
    for (uint r = 0, distance = 0; r < count && survey.lowest + distance < side.length; r++, distance += step) {
        Complex v = scaled(room.column[room.places[r]], scale);
        if (factors)
            v = times(v, factors_at(factors, columns, &survey, distance));
        if (!is_plain(side, survey.lowest + distance, survey.highest + distance)) {
            Lanes row = interleaved(v);
            for (int k = 0; k < WIDTH; k++)
                write_element(side, to + columns->line[k], columns->start[k] + distance, row.lane[k]);
            continue;
        }
        global E *base = to + distance * side.stride;
        Lanes row = interleaved((Complex){v.re, side.conjugates ? 0 - v.im : v.im});
        if (survey.adjacent) {
            READ_SOON(base + survey.at[0] + FORESIGHT * side.stride * step);
            READ_SOON(base + survey.at[WIDTH - 1] + FORESIGHT * side.stride * step);
            UNROLL for (int k = 0; k < WIDTH; k++)
                WRITE_PAIR(base + survey.at[0] + 2 * k, row.lane[k]);
        } else if (side.form != REAL_FORM) {
            UNROLL for (int k = 0; k < WIDTH; k++)
                WRITE_PAIR(base + survey.at[k], row.lane[k]);
        } else {
            UNROLL for (int k = 0; k < WIDTH; k++)
                base[survey.at[k]] = row.lane[k].x;
        }
    }
}
