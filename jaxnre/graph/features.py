"""The features of nodes: a dense matrix, or compressed rows if most entries are zero."""

from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array
lazy import scipy.sparse

from jaxnre.base.errors import InputError
from jaxnre.base.memory import require_floats
from jaxnre.base.tracing import pytree
from jaxnre.graph.ids import Ids

_MAX_DENSITY = 0.25


class Compressed(NamedTuple):
    """Line i has the entries `offsets[i]` to `offsets[i + 1]` of the other two arrays."""

    offsets: Array
    places: Array
    values: Array


@pytree
class SparseFeatures:
    """A matrix by rows and by columns. `np.asarray` and indexing give dense entries."""

    rows: Compressed
    columns: Compressed

    ndim = 2

    @classmethod
    def of(cls, matrix: Any) -> SparseFeatures:
        """Those of a dense or a SciPy matrix."""

        def compressed(lines: Any) -> Compressed:
            spare = 0, int(lines.nnz == 0)  # XLA cannot gather from an empty array
            places, values = np.pad(lines.indices.astype("i4"), spare), np.pad(lines.data, spare)
            return Compressed(*jax.device_put((lines.indptr.astype("i4"), places, values)))

        rows = scipy.sparse.csr_array(matrix, dtype=np.float32, copy=True)
        rows.sum_duplicates()
        rows.eliminate_zeros()
        return cls(compressed(rows), compressed(rows.tocsc()))

    @property
    def shape(self) -> tuple[int, int]:
        """Nodes by features."""
        return self.rows.offsets.shape[-1] - 1, self.columns.offsets.shape[-1] - 1

    def to_scipy(self) -> scipy.sparse.csr_array:
        """A copy of the matrix."""
        offsets, places, values = map(np.array, self.rows)
        return scipy.sparse.csr_array((values, places, offsets), self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> np.ndarray:
        part = self.to_scipy()[index]
        return np.asarray(part.toarray() if hasattr(part, "toarray") else part)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        require_floats(len(self) * self.shape[1], "Writing these features out", "Use `to_scipy`")
        return np.asarray(self.to_scipy().toarray(), dtype)

    def __repr__(self) -> str:
        return "SparseFeatures({:,} x {:,})".format(*self.shape)


Features = Array | SparseFeatures


def checked_features(features: Any, ids: Ids) -> Features:
    """Finite float32 features, which are sparse if at most a quarter of the entries is not zero."""
    if hasattr(features, "columns") and not isinstance(features, SparseFeatures):
        raise InputError("These features are a data frame. Join it by id, with `read_features`.")
    shape = np.shape(features)
    if len(shape) != 2 or shape[0] != len(ids) or not shape[1]:
        raise InputError(f"`features` must have shape ({len(ids)}, d), got {shape}.")
    matrix: Any = features.to_scipy() if isinstance(features, SparseFeatures) else features
    sparse = scipy.sparse.issparse(matrix)
    try:
        with np.errstate(over="ignore"):
            matrix = matrix.tocsr().astype("f4") if sparse else np.array(matrix, np.float32)
    except (TypeError, ValueError) as cause:
        raise InputError(f"Features must be numbers: {cause}. Encode the others.") from None
    finite = np.isfinite(matrix.data if sparse else matrix)
    if not finite.all():
        row = matrix.tocoo().row[finite.argmin()] if sparse else finite.all(axis=1).argmin()
        raise InputError(f"The features of {ids[row]!r} are not finite. Fill them in.")
    if np.count_nonzero(matrix.data if sparse else matrix) <= _MAX_DENSITY * shape[0] * shape[1]:
        return SparseFeatures.of(matrix)
    return jax.device_put(matrix.toarray() if sparse else matrix)
