/* Factoring the length of a transform. */
#include "routines/fft.h"
#include "routines/fft/transform.h"

/* In ascending order. */
static bool find_primes(int64_t length, int largest_prime, struct radices *primes)
{
    primes->count = 0;
    for (int prime = 2; prime <= largest_prime && length > 1; prime++)
        for (; length % prime == 0; length /= prime)
            primes->at[primes->count++] = (uint32_t)prime;
    return length == 1;
}

/* Each prime, from the largest down, goes to the radix that is smallest so far. */
static bool share_out(const struct radices *primes, int64_t largest, struct radices *radices)
{
    uint32_t *at = radices->at;
    for (int i = 0; i < radices->count; i++)
        at[i] = 1;
    for (int p = primes->count - 1; p >= 0; p--) {
        int i = radices->count - 1;
        uint32_t product = at[i] * primes->at[p];
        if (at[i] > 1 && product > largest)
            return false;
        for (; i > 0 && at[i - 1] < product; i--)
            at[i] = at[i - 1];
        at[i] = product;
    }
    return true;
}

bool clt__choose_radices(int64_t length, int64_t largest, int largest_prime, struct radices *radices)
{
    struct radices primes;
    if (!find_primes(length, largest_prime, &primes))
        return false;
    radices->count = 1;
    while (!share_out(&primes, largest, radices))
        radices->count++;
    return true;
}

int64_t clt__smooth_length(int64_t least)
{
    int64_t best = power_of_two_up(least);
    for (int64_t fives = 1; fives < best; fives *= 5)
        for (int64_t odd = fives; odd < best; odd *= 3)
            best = smaller(best, odd * power_of_two_up(divide_up(least, odd)));
    return best;
}

int64_t clt__round_length(int64_t least)
{
    int64_t unit = larger(power_of_two_up(least) / 8, 1), units = divide_up(least, unit);
    return (units == 7 ? 8 : units) * unit;
}
