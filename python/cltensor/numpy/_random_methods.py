"""The distributions that RandomState and Generator have in common."""

from __future__ import annotations

from typing import Any

import numpy

import cltensor.numpy as np

from . import _distributions as distributions
from ._convert import ArrayLike, device_among
from ._fallback import run_on_host
from ._operands import array_of, on_host
from ._random_source import Source, extremes, for_host, from_host, result_shape


class Distributions(Source):
    """`size` is the shape of a result. Without it the parameters decide, and numbers give a number."""

    def beta(self, a: ArrayLike, b: ArrayLike, size: Any = None) -> Any:
        """The beta distribution on [0, 1]."""
        return self._draw("beta", size, a, b)

    def binomial(self, n: ArrayLike, p: ArrayLike, size: Any = None) -> Any:
        """The number of successes in n trials of probability p."""
        return self._draw("binomial", size, n, p)

    def chisquare(self, df: ArrayLike, size: Any = None) -> Any:
        """The chi-squared distribution with `df` degrees of freedom."""
        return self._draw("chisquare", size, df)

    def exponential(self, scale: ArrayLike = 1.0, size: Any = None) -> Any:
        """The exponential distribution with the mean `scale`."""
        return self._draw("exponential", size, scale)

    def f(self, dfnum: ArrayLike, dfden: ArrayLike, size: Any = None) -> Any:
        """Fisher's F distribution."""
        return self._draw("f", size, dfnum, dfden)

    def gamma(self, shape: ArrayLike, scale: ArrayLike = 1.0, size: Any = None) -> Any:
        """The gamma distribution."""
        return self._draw("gamma", size, shape, scale)

    def geometric(self, p: ArrayLike, size: Any = None) -> Any:
        """The number of trials of probability p up to the first success."""
        return self._draw("geometric", size, p)

    def gumbel(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Any = None) -> Any:
        """Gumbel's distribution of maxima."""
        return self._draw("gumbel", size, loc, scale)

    def laplace(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Any = None) -> Any:
        """The double exponential distribution."""
        return self._draw("laplace", size, loc, scale)

    def logistic(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Any = None) -> Any:
        """The logistic distribution."""
        return self._draw("logistic", size, loc, scale)

    def lognormal(self, mean: ArrayLike = 0.0, sigma: ArrayLike = 1.0, size: Any = None) -> Any:
        """Numbers whose logarithms are normal, with this mean and deviation."""
        return self._draw("lognormal", size, mean, sigma)

    def logseries(self, p: ArrayLike, size: Any = None) -> Any:
        """The logarithmic distribution on 1, 2, ..."""
        return self._draw("logseries", size, p)

    def negative_binomial(self, n: ArrayLike, p: ArrayLike, size: Any = None) -> Any:
        """The number of failures before n successes of probability p."""
        return self._draw("negative_binomial", size, n, p)

    def noncentral_chisquare(self, df: ArrayLike, nonc: ArrayLike, size: Any = None) -> Any:
        """The noncentral chi-squared distribution."""
        return self._draw("noncentral_chisquare", size, df, nonc)

    def noncentral_f(self, dfnum: ArrayLike, dfden: ArrayLike, nonc: ArrayLike, size: Any = None) -> Any:
        """The noncentral F distribution."""
        return self._draw("noncentral_f", size, dfnum, dfden, nonc)

    def normal(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Any = None) -> Any:
        """The normal distribution with the mean `loc` and the deviation `scale`."""
        return self._draw("normal", size, loc, scale)

    def pareto(self, a: ArrayLike, size: Any = None) -> Any:
        """The Lomax distribution, which is Pareto's less 1."""
        return self._draw("pareto", size, a)

    def poisson(self, lam: ArrayLike = 1.0, size: Any = None) -> Any:
        """Poisson's distribution with the mean `lam`."""
        return self._draw("poisson", size, lam)

    def power(self, a: ArrayLike, size: Any = None) -> Any:
        """The distribution on [0, 1] whose density is a * x ** (a - 1)."""
        return self._draw("power", size, a)

    def rayleigh(self, scale: ArrayLike = 1.0, size: Any = None) -> Any:
        """Rayleigh's distribution."""
        return self._draw("rayleigh", size, scale)

    def standard_cauchy(self, size: Any = None) -> Any:
        """Cauchy's distribution around 0."""
        return self._draw("standard_cauchy", size)

    def standard_t(self, df: ArrayLike, size: Any = None) -> Any:
        """Student's t distribution."""
        return self._draw("standard_t", size, df)

    def triangular(self, left: ArrayLike, mode: ArrayLike, right: ArrayLike, size: Any = None) -> Any:
        """The triangular distribution."""
        return self._draw("triangular", size, left, mode, right)

    def uniform(self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Any = None) -> Any:
        """Floats that are uniform in [low, high)."""
        return self._draw("uniform", size, low, high)

    def vonmises(self, mu: ArrayLike, kappa: ArrayLike, size: Any = None) -> Any:
        """Angles in [-pi, pi] around `mu`, with the concentration `kappa`."""
        return self._draw("vonmises", size, mu, kappa)

    def wald(self, mean: ArrayLike, scale: ArrayLike, size: Any = None) -> Any:
        """The inverse Gaussian distribution."""
        return self._draw("wald", size, mean, scale)

    def weibull(self, a: ArrayLike, size: Any = None) -> Any:
        """Weibull's distribution with the shape `a`."""
        return self._draw("weibull", size, a)

    def zipf(self, a: ArrayLike, size: Any = None) -> Any:
        """Zipf's distribution on 1, 2, ..., with the exponent `a`."""
        return self._draw("zipf", size, a)

    def bytes(self, length: int) -> Any:
        """Random bytes, on the host."""
        return self._host.bytes(length)

    def _draw_in_numpy(self, name: str, shape: tuple[int, ...], *arguments: Any, **options: Any) -> Any:
        """For a distribution that has no device form."""
        function = getattr(self._host, name)
        if self._stays_on_host(shape):
            return from_host(function(*map(for_host, arguments), **options), device_among(arguments))
        return run_on_host(f"random.{name}", function, arguments, options)

    def hypergeometric(self, ngood: ArrayLike, nbad: ArrayLike, nsample: ArrayLike, size: Any = None) -> Any:
        """The number of good items in a sample that is taken without replacement."""
        shape = result_shape(size, *map(np.shape, (ngood, nbad, nsample)))
        return self._draw_in_numpy("hypergeometric", shape, ngood, nbad, nsample, size=size)

    def dirichlet(self, alpha: ArrayLike, size: Any = None) -> Any:
        """Vectors of shares that add up to 1."""
        shape, device, alpha = result_shape(size), device_among([alpha]), on_host(alpha)
        if self._stays_on_host((*shape, alpha.size), device):
            return from_host(self._host.dirichlet(alpha, size), device)
        self._checker.dirichlet(alpha, 0)
        return distributions.dirichlet(self._draws(shape, device), alpha)

    def multinomial(self, n: ArrayLike, pvals: ArrayLike, size: Any = None) -> Any:
        """How often each outcome occurs in n trials."""
        device, p = device_among([n, pvals]), on_host(pvals)
        shape = result_shape(size, np.shape(n), p.shape[:-1])
        if p.ndim == 0 or self._stays_on_host((*shape, p.shape[-1]), device):
            return from_host(self._host.multinomial(for_host(n), p, size), device)
        self._checker.multinomial(min(extremes(n)[0], 0), p)
        d = self._draws(shape, device)
        return distributions.multinomial(d, array_of(n, numpy.int64, d), d.floats(p))

    def multivariate_normal(
        self,
        mean: ArrayLike,
        cov: ArrayLike,
        size: Any = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        **options: Any,
    ) -> Any:
        """Normal vectors with this mean and this matrix of covariances, which the host factors."""
        shape, device = result_shape(size), device_among([mean, cov])
        mean, cov = on_host(mean), on_host(cov)
        if self._stays_on_host((*shape, mean.size), device):
            return from_host(
                self._host.multivariate_normal(mean, cov, size, check_valid, tol, **options), device
            )
        self._checker.multivariate_normal(mean, cov, 0, check_valid, tol, **options)
        _, variances, directions = numpy.linalg.svd(cov.astype(float))
        d = self._draws((*shape, mean.size), device)
        return d.normal() @ d.floats(numpy.sqrt(variances)[:, None] * directions) + d.floats(mean)
