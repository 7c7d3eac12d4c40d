"""Sparse matrices on the device, with the names of `scipy.sparse`. Solvers are in `linalg`."""

from . import linalg
from ._arrays import csc_array, csr_array, issparse, load_npz

__all__ = ["csc_array", "csr_array", "issparse", "linalg", "load_npz"]
