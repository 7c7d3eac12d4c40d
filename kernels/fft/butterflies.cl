/* Transforms of up to 16 elements in registers. Their lengths are constants where they are called, so every
 * loop unrolls and every root folds. */
#include "fft/roots.cl"

#define LARGEST_RADIX 16

/* Opposite elements share a cosine and a sine, which halves the products. */
INLINE void odd_butterfly(Complex *v, int step, int length)
{
    Complex first = v[0], sums[LARGEST_RADIX / 2], differences[LARGEST_RADIX / 2];
    UNROLL for (int j = 1; j <= length / 2; j++) {
        sums[j] = plus(v[j * step], v[(length - j) * step]);
        differences[j] = minus(v[j * step], v[(length - j) * step]);
        v[0] = plus(v[0], sums[j]);
    }
    UNROLL for (int k = 1; k <= length / 2; k++) {
        Complex even = first, odd;
        UNROLL for (int j = 1; j <= length / 2; j++) {
            Complex w = root((Position)(j * k % length), length), d = differences[j];
            even = (Complex){even.re + sums[j].re * w.re, even.im + sums[j].im * w.re};
            odd = j == 1 ? (Complex){d.re * w.im, d.im * w.im}
                         : (Complex){odd.re + d.re * w.im, odd.im + d.im * w.im};
        }
        v[k * step] = plus(even, times_i(odd));
        v[(length - k) * step] = minus(even, times_i(odd));
    }
}

/* For a length of 1, 4 or a prime, whose elements are `step` apart. */
INLINE void plain_butterfly(Complex *v, int step, int length)
{
    if (length == 2) {
        Complex a = v[0], b = v[step];
        v[0] = plus(a, b);
        v[step] = minus(a, b);
    } else if (length == 4) {
        Complex a = plus(v[0], v[2 * step]), b = minus(v[0], v[2 * step]);
        Complex c = plus(v[step], v[3 * step]), d = times_i(minus(v[step], v[3 * step]));
        v[0] = plus(a, c);
        v[step] = minus(b, d);
        v[2 * step] = minus(a, c);
        v[3 * step] = plus(b, d);
    } else {
        odd_butterfly(v, step, length);
    }
}

/* Any other length is a matrix of those: its columns are transformed, then turned, and then its rows. If the
 * sides share no factor, Good's order of the elements spares the turn. */
INLINE void butterfly(Complex *v, int length)
{
    int rows = length % 4 == 0 ? 4 : length % 2 == 0 ? 2 : length % 3 == 0 ? 3 : length, columns = length / rows;
    bool coprime = columns % (rows == 4 ? 2 : rows) != 0;
    Complex matrix[LARGEST_RADIX];
    UNROLL for (int i = 0; i < length; i++)
        matrix[i] = v[coprime ? (i / columns * columns + i % columns * rows) % length : i];
    UNROLL for (int column = 0; column < columns; column++)
        plain_butterfly(matrix + column, columns, rows);
    UNROLL for (int i = 0; i < length; i++) {
        int t = coprime ? 0 : i / columns * (i % columns);
        if (t)
            matrix[i] = 4 * t == length ? (Complex){matrix[i].im, -matrix[i].re}
                                        : times(matrix[i], root((Position)t, length));
    }
    UNROLL for (int row = 0; row < rows; row++)
        plain_butterfly(matrix + row * columns, 1, columns);
    UNROLL for (int i = 0; i < length; i++)
        v[i] = matrix[i % rows * columns + (coprime ? i % columns : i / rows)];
}
