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
    update_columns,
)
from jaxnre.linalg.solvers import SVD, Eigenpairs, eigh, svd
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
    "svd",
    "update_columns",
]
