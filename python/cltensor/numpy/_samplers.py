"""Rejection samplers, as elementwise functions in OpenCL C. They fuse, and the host waits for none of them.

Each element gets 64 random bits, from which SplitMix64 makes as many numbers as its loop turns out to need.
The loops are bounded, since a kernel may also run them on lanes whose results it throws away.
"""

from __future__ import annotations

import functools

import cltensor

# Uniform, and neither 0 nor 1.
_UNIFORM = """(
    z = state += 0x9e3779b97f4a7c15ul,
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ul,
    z = (z ^ z >> 27) * 0x94d049bb133111ebul,
    z ^= z >> 31,
    sizeof(T) == 8 ? ((T)(z >> 12) + 0.5f) * 0x1p-52f : ((T)(z >> 41) + 0.5f) * 0x1p-23f)"""

_SAMPLERS = {
    # Marsaglia and Tsang, 2000. The shape is at least 1.
    "T gamma_sample(ulong state, T shape)": """
        T d = shape - (T)1 / 3, c = rsqrt(9 * d);
        for (int turn = 0; turn < 256; turn++) {
            T radius = sqrt(-2 * log(UNIFORM));
            T x = radius * cospi(2 * UNIFORM), root = 1 + c * x, v = root * root * root;
            if (root > 0 && log(UNIFORM) < x * x / 2 + d * (1 - v + log(v)))
                return d * v;
        }
        return d;""",
    # Inversion for a small mean, and else Hörmann's transformed rejection, 1993. So is the next.
    "long poisson_sample(ulong state, T mean)": """
        if (mean < 10) {
            T u = UNIFORM, mass = exp(-mean);
            int k = 0;
            while (u > mass && mass > 0x1p-60f) {
                u -= mass;
                mass *= mean / ++k;
            }
            return k;
        }
        T b = 0.931f + 2.53f * sqrt(mean), a = 0.02483f * b - 0.059f;
        T height = 1.1239f + 1.1328f / (b - 3.4f), sure = 0.9277f - 3.6224f / (b - 2);
        for (int turn = 0; turn < 256; turn++) {
            T u = UNIFORM - 0.5f, v = UNIFORM, edge = 0.5f - fabs(u);
            T k = floor((2 * a / edge + b) * u + mean + 0.43f);
            if (edge >= 0.07f && v <= sure)
                return k;
            if (k >= 0 && log(v * height / (a / (edge * edge) + b)) <= k * log(mean) - mean - lgamma(k + 1))
                return k;
        }
        return 0;""",
    # The probability is at most a half.
    "long binomial_sample(ulong state, T n, T p)": """
        T odds = p / (1 - p);
        if (n * p < 10) {
            T u = UNIFORM, mass = exp(n * log1p(-p));
            int k = 0;
            for (; u > mass && k < n && mass > 0x1p-60f; k++) {
                u -= mass;
                mass *= odds * (n - k) / (k + 1);
            }
            return k;
        }
        T spread = sqrt(n * p * (1 - p)), b = 1.15f + 2.53f * spread, a = 0.0248f * b + 0.01f * p - 0.0873f;
        T height = (2.83f + 5.1f / b) * spread, sure = 0.92f - 4.2f / b, mode = floor((n + 1) * p);
        for (int turn = 0; turn < 256; turn++) {
            T u = UNIFORM - 0.5f, v = UNIFORM, edge = 0.5f - fabs(u);
            T k = floor((2 * a / edge + b) * u + n * p + 0.5f);
            if (k < 0 || k > n)
                continue;
            if (edge >= 0.07f && v <= sure)
                return k;
            T ratio = lgamma(mode + 1) - lgamma(k + 1) + (lgamma(n - mode + 1) - lgamma(n - k + 1));
            if (log(v * height / (a / (edge * edge) + b)) <= ratio + (k - mode) * log(odds))
                return k;
        }
        return 0;""",
    # Devroye, 1986, over the numbers below 2^63.
    "long zipf_sample(ulong state, T a)": """
        T least = exp2(-63 * (a - 1)), scale = -expm1(-(a - 1) * log((T)2));
        for (int turn = 0; turn < 256; turn++) {
            T x = floor(pow(least + (1 - least) * UNIFORM, -1 / (a - 1)));
            if (x < 0x1p63f && UNIFORM * x * -expm1(-(a - 1) * log1p(1 / x)) <= scale)
                return x;
        }
        return 1;""",
    # Best and Fisher, 1979. This is the distance from the mode.
    "T vonmises_sample(ulong state, T kappa)": """
        T r = (1 + sqrt(1 + 4 * kappa * kappa)) / (2 * kappa);
        for (int turn = 0; turn < 256; turn++) {
            T cosine = cospi(UNIFORM), w = (1 + r * cosine) / (r + cosine), y = kappa * (r - w);
            if (log(y / UNIFORM) + 1 >= y)
                return acos(clamp(w, (T)-1, (T)1));
        }
        return 0;""",
    # An integer from 0 to `last`.
    "ulong integer_sample(ulong state, ulong last)": "return last + 1 ? mul_hi(state, last + 1) : state;",
}


@functools.cache
def sampler(name: str) -> cltensor.Function:
    """A function of random bits, as uint64, and of the distribution's parameters."""
    signature = next(each for each in _SAMPLERS if f" {name}_sample(" in each)
    return cltensor.define_function(
        signature, f"{{ ulong z; {_SAMPLERS[signature].replace('UNIFORM', _UNIFORM)} }}"
    )
