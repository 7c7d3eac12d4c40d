/* Chooses a GPU kernel's tile, and how far to split the inner axis, from a model of the time taken.
 * The choice depends on sizes and the device alone, so that a product always adds in the same order. */
#include <math.h>

#include "base/numbers.h"
#include "routines/matmul/product.h"

/* Nanoseconds: until a piece's first operands have arrived, for one more launch, and for each part that it
 * adds. */
#define START_TIME 700.0
#define LAUNCH_TIME 2000.0
#define PART_TIME 40.0

/* Bytes of results that a compute unit writes or reads in a nanosecond. */
#define BANDWIDTH 25.0

/* For operands that no cache holds: the bytes that a compute unit reads in a nanosecond, and how long they
 * take to come. */
#define STREAM_BANDWIDTH 33.0
#define STREAM_LATENCY 1400.0

/* Near the larger of two times, and somewhat above it when they are close. */
static double overlapped(double a, double b)
{
    return sqrt(sqrt(a * a * a * a + b * b * b * b));
}

/* A step's time for the lines that no other tile reads. Those are most of them in a skinny product. */
static double streaming_time(const struct product *product, const struct tile *tile, double pieces,
                             double waves)
{
    int64_t m = product->a.outer, n = product->b.outer;
    double lines = (double)smaller(tile->m, m) / (double)divide_up(n, tile->n) +
                   (double)smaller(tile->n, n) / (double)divide_up(m, tile->m);
    double share = lines / (double)(smaller(tile->m, m) + smaller(tile->n, n));
    return pieces * lines * tile->k * clt__dtypes[product->dtype].size / STREAM_BANDWIDTH +
           waves * share * STREAM_LATENCY / tile->stages;
}

static double time_of(const struct product *product, const struct tile *tile, struct cut cut)
{
    int64_t each = divide_up(clt__count_pieces(product, cut), product->job->target->device.compute_units);
    double waves = (double)divide_up(each, tile->resident), pieces = (double)each;
    if (waves > 1 && each % tile->resident)
        pieces += 0.5; /* a last wave that is not full spreads unevenly */
    double step = overlapped(pieces * tile->m * tile->n * tile->k / tile->speed, waves * tile->latency);
    if (tile->stages && !has_windows(product))
        step = fmax(step, streaming_time(product, tile, pieces, waves));
    double time = (double)divide_up(cut.depth, tile->k) * step + waves * START_TIME;

    const struct dtype_info *type = &clt__dtypes[product->dtype];
    double results =
        pieces * (double)(smaller(tile->m, product->a.outer) * smaller(tile->n, product->b.outer));
    double parts = (double)divide_up(product->k, cut.depth);
    /* More warps have more stores under way. */
    if (parts == 1)
        return time + results * type->size / BANDWIDTH *
                          (tile->stages ? 1 + 16.0 / (tile->group * tile->resident) : 1);
    return time + LAUNCH_TIME + parts * PART_TIME +
           2 * results * clt__dtypes[type->computed].size / BANDWIDTH;
}

double clt__product_time(const struct product *product, const struct tile *tile, struct cut cut)
{
    return 1e-9 * time_of(product, tile, cut);
}

static bool fits(const struct product *product, const struct tile *tile, int64_t local_memory)
{
    return tile->group <= product->job->largest_group && tile->local_bytes <= local_memory;
}

const struct tile *clt__choose_tile(const struct product *product, struct tiles tiles, int64_t local_memory,
                                    const struct tile *refused, struct cut *cut)
{
    const struct tile *best = NULL;
    double least = INFINITY;
    for (const struct tile *tile = tiles.at; tile < tiles.at + tiles.count; tile++) {
        if (!fits(product, tile, local_memory) || (refused && tile->m * tile->n >= refused->m * refused->n))
            continue;
        /* A split is worth trying when it gives each compute unit 1/4, 1/2, 1, ... 8 pieces. */
        int64_t whole = clt__count_pieces(product, (struct cut){tile->m, tile->n, product->k});
        for (int64_t quarters = 0; quarters <= 32; quarters = quarters ? 2 * quarters : 1) {
            int64_t parts = larger(quarters * product->job->target->device.compute_units / 4 / whole, 1);
            struct cut trial = {tile->m, tile->n,
                                (int)divide_up(divide_up(product->k, parts), tile->k) * tile->k};
            double time = quarters && parts == 1 ? INFINITY : time_of(product, tile, trial);
            if (time < least) {
                least = time;
                best = tile;
                *cut = trial;
            }
        }
    }
    return best;
}

const struct tile *clt__retile(const struct product *product, struct tiles tiles, int64_t local_memory,
                               struct cut *cut)
{
    const struct tile *best = NULL;
    double least = INFINITY;
    for (const struct tile *tile = tiles.at; tile < tiles.at + tiles.count; tile++) {
        struct cut trial = {tile->m, tile->n, cut->depth};
        double time = fits(product, tile, local_memory) ? time_of(product, tile, trial) : INFINITY;
        if (time < least) {
            least = time;
            best = tile;
            *cut = trial;
        }
    }
    return best;
}
