"""NumPy 2 on an OpenCL device: `import cltensor.numpy as np`.

Arrays live on the device, and work on them is recorded and fused as in `cltensor`. What has no device form
runs in NumPy, with one HostFallbackWarning for each name.
"""

# Each module lists what it adds to the namespace by means of `export`.
# ruff: noqa: F403

from typing import Any

import numpy as _numpy

from cltensor import checkpoint as checkpoint
from cltensor import custom_vjp as custom_vjp
from cltensor import stop_gradient as stop_gradient

from . import _borrowed, _plan
from . import fft as fft
from . import lib as lib
from . import linalg as linalg
from . import random as random
from ._averages import *
from ._bits import *
from ._calculus import *
from ._callbacks import *
from ._concatenators import *
from ._creation import *
from ._diagonals import *
from ._editing import *
from ._elementwise import *
from ._fallback import HostFallbackWarning as HostFallbackWarning
from ._flat import flatiter as flatiter
from ._gradients import grad as grad
from ._gradients import hessian as hessian
from ._gradients import jacobian as jacobian
from ._gradients import value_and_grad as value_and_grad
from ._gradients import vjp as vjp
from ._grids import *
from ._histograms import *
from ._index_helpers import *
from ._inspection import *
from ._joining import *
from ._missing import *
from ._ndarray import ndarray as ndarray
from ._nditer import nditer as nditer
from ._padding import *
from ._polynomials import *
from ._predicates import *
from ._products import *
from ._quantiles import *
from ._ranges import *
from ._reductions import *
from ._requirements import *
from ._rounding import *
from ._scalar import scalar as scalar
from ._scans import *
from ._selection import *
from ._sets import *
from ._shapes import *
from ._signals import *
from ._sorting import *
from ._ufunc import ufunc as ufunc
from ._vector_products import *
from ._writes import *

_plan.install_fast_paths()

__all__ = [name for name in _numpy.__all__ if not name.startswith("_")]


__getattr__: Any = _borrowed.borrow


def __dir__() -> list[str]:
    gradients = ["grad", "hessian", "jacobian", "value_and_grad", "vjp"]
    rules = ["checkpoint", "custom_vjp", "stop_gradient"]
    return [*__all__, "HostFallbackWarning", "scalar", *gradients, *rules]
