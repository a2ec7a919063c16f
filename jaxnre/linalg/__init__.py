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
from jaxnre.linalg.pairs import pair_dots
from jaxnre.linalg.perturbation import perturbed, refined, rotation
from jaxnre.linalg.picked import Picked
from jaxnre.linalg.solvers import SVD, Eigenpairs, eigh, ridge, subspace_svd, svd
from jaxnre.linalg.sparse import Sparse

__all__ = [
    "SVD",
    "Dense",
    "Diagonal",
    "Eigenpairs",
    "Operator",
    "Picked",
    "Power",
    "Sparse",
    "as_operator",
    "dot",
    "eigh",
    "identity",
    "normalize",
    "pair_dots",
    "perturbed",
    "refined",
    "ridge",
    "rotation",
    "subspace_svd",
    "svd",
]
