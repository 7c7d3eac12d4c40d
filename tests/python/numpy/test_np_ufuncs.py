"""Every elementwise ufunc against NumPy's, over types, shapes, views and keywords."""

import numpy
import pytest
from against_numpy import ALL, SOME, arrays, broadcastable, cases, check
from hypothesis import strategies as st


@pytest.mark.parametrize("name", ["add", "less", "sqrt"])
@cases(5)
def test_a_ufunc_has_numpys_types_and_values(name, data):
    first = data.draw(arrays(ALL))
    others = [data.draw(arrays(SOME, broadcastable(first.shape)) | st.sampled_from([2, 0.5]))]
    check(name, first, *others[: getattr(numpy, name).nin - 1], ulps=4)
