"""scikit-learn computes on cltensor arrays, and gets what it gets on NumPy's."""

import numpy as np
import pytest
import sklearn
from oracle import assert_close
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
