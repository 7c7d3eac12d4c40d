"""scikit-learn computes on cltensor arrays, and gets what it gets on NumPy's."""

import numpy as np
import pytest
import sklearn
from oracle import assert_close
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import MinMaxScaler, Normalizer, StandardScaler

import cltensor as xp

FIRST, SECOND = np.random.default_rng(0).normal(3, 2, (2, 30, 5)).astype(np.float32)


def dispatch():
    return sklearn.config_context(array_api_dispatch=True)


@pytest.mark.parametrize("transformer", [StandardScaler, MinMaxScaler, Normalizer])
def test_a_transformer_gives_numpys_results(transformer):
    with dispatch():
        actual = transformer().fit(xp.asarray(FIRST)).transform(xp.asarray(SECOND))
    assert_close(actual, transformer().fit(FIRST).transform(SECOND))


def test_r2_score_gives_numpys_result():
    predicted = FIRST + SECOND / 10
    with dispatch():
        actual = r2_score(xp.asarray(FIRST), xp.asarray(predicted))
    assert actual == pytest.approx(r2_score(FIRST, predicted), abs=1e-6)


def test_cosine_similarity_gives_numpys_result():
    with dispatch():
        actual = cosine_similarity(xp.asarray(FIRST), xp.asarray(SECOND[:7]))
    assert_close(actual, cosine_similarity(FIRST, SECOND[:7]))


@pytest.mark.parametrize(
    ("estimator", "method"),
    [
        (PCA(10, svd_solver="full"), "transform"),
        (PCA(10, svd_solver="covariance_eigh"), "transform"),
        (PCA(10, svd_solver="randomized", power_iteration_normalizer="QR", random_state=0), "transform"),
        (Ridge(solver="svd"), "predict"),
        (LinearDiscriminantAnalysis(), "predict_proba"),
    ],
    ids=str,
)
def test_an_estimator_that_factors_gives_numpys_results_on_the_digits(estimator, method):
    images, labels = load_digits(return_X_y=True)
    expected = getattr(sklearn.clone(estimator).fit(images, labels), method)(images)
    with dispatch():
        fitted = sklearn.clone(estimator).fit(xp.asarray(images), xp.asarray(labels))
        assert_close(getattr(fitted, method)(xp.asarray(images)), expected, 1e-8)
