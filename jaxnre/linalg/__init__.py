"""The sparse product, lazy operators, and eigen and SVD solvers over them."""

from jaxnre.linalg.normalize import normalize
from jaxnre.linalg.operators import (
    Dense,
    Diagonal,
    Operator,
    Power,
    as_operator,
    dot,
    identity,
)
from jaxnre.linalg.solvers import SVD, Eigenpairs, eigh, subspace_svd, svd
from jaxnre.linalg.sparse import Sparse

__all__ = [
    "SVD",
    "Dense",
    "Diagonal",
    "Eigenpairs",
    "Operator",
    "Power",
    "Sparse",
    "as_operator",
    "dot",
    "eigh",
    "identity",
    "normalize",
    "subspace_svd",
    "svd",
]
