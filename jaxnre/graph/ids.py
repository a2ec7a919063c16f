"""Node ids: what the user calls each row."""

import functools
import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from jaxnre.base.errors import InputError, UnknownIdError

SIDES = "left:", "right:"  # how the ids of a graph that was read as bipartite start


class Ids(Sequence[Any]):
    """An immutable sequence of distinct ids: strings, numbers, or tuples of those.

    Ids are static under `jit`. Two `Ids` compare by a digest that is computed once.

    Example:
        >>> ids = Ids(["042", "42"])
        >>> ids.index("42"), ids == ["042", "42"]
        (1, True)
    """

    _values: range | tuple[Any, ...]

    def __init__(self, values: Iterable[Any]) -> None:
        if isinstance(values, Ids):
            self._values = values._values
            return
        if isinstance(values, range) and values == range(len(values)):
            self._values = range(len(values))
            return
        items = tuple(_listed(values))
        kinds = set(map(type, items))
        if not kinds <= {str, int}:
            items = tuple(map(_plain, items))
            kinds = set(map(type, items))
        if len(set(items)) < len(items):
            ((repeated, _),) = Counter(items).most_common(1)
            raise InputError(f"The id {repeated!r} names more than one node. Make ids distinct.")
        numbered = kinds <= {int} and items == tuple(range(len(items)))
        self._values = range(len(items)) if numbered else items

    @functools.cached_property
    def digest(self) -> bytes:
        """A fingerprint of the ids, their types and their order."""
        return hashlib.sha256(ascii(self._values).encode()).digest()

    @functools.cached_property
    def _rows(self) -> dict[Any, int]:
        return {value: row for row, value in enumerate(self._values)}

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        """The row of an id."""
        value = _plain(value)
        if value in self._rows:
            return self._rows[value]
        text = str(value).strip().casefold()
        twin = next((known for known in self._values if str(known).casefold() == text), None)
        hint = f"Ids look like {self!r}." if twin is None else f"Did you mean {twin!r}?"
        raise UnknownIdError(f"No node has the id {value!r}. {hint}")

    def rows(self, values: Iterable[Any]) -> np.ndarray:
        """The rows of several ids."""
        values = _listed(values)
        try:
            return np.fromiter(map(self._rows.__getitem__, values), np.int32)
        except KeyError, TypeError:  # an unknown id, or one such as a JAX scalar
            return np.fromiter(map(self.index, values), np.int32)

    def find(self, values: Iterable[Any]) -> np.ndarray:
        """The rows of several ids, with -1 for a new one. A twin of another type is refused."""
        values = list(map(_plain, values))
        rows = np.array([self._rows.get(x, -1) for x in values], np.int32)
        texts = {str(x) for x in self._values} if np.any(rows < 0) else ()
        self.rows(x for x, row in zip(values, rows, strict=True) if row < 0 and str(x) in texts)
        return rows

    def tolist(self) -> list[Any]:
        """The ids as a list."""
        return list(self._values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if set(map(type, self._values)) in ({str}, {int}):
            array = np.array(self._values, dtype)
            if dtype is not None or array.tolist() == self.tolist():
                return array
        return np.fromiter(self._values, object, len(self))

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, slice):
            return list(self._values[rows])
        if np.ndim(rows):
            return [self._values[row] for row in np.arange(len(self))[np.asarray(rows)].tolist()]
        return self._values[rows]

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    def __contains__(self, value: Any) -> bool:
        return value in self._rows

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Ids):
            return self.digest == other.digest
        return isinstance(other, list | tuple | range) and self.tolist() == list(other)

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"[{', '.join(map(repr, self[:4]))}{', ...' * (len(self) > 4)}]"


def _listed(values: Any) -> list[Any]:
    return values.tolist() if hasattr(values, "tolist") else list(values)


def _plain(value: Any) -> Any:
    """An id as the built-in type that can be saved and read back."""
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if not isinstance(value, str | int | float) or value != value:
        raise InputError(
            f"{value!r} cannot be an id. Use strings, numbers other than NaN, or tuples of those."
        )
    return value


def numbered(values: Any, sort: bool = False) -> tuple[Ids, np.ndarray]:
    """The distinct values as they first appear, or sorted if asked and integers; and their rows."""
    values = _listed(values)
    ids = Ids(dict.fromkeys(values))
    if sort and all(type(value) is int for value in ids):
        ids = Ids(sorted(ids))
    return ids, ids.rows(values)
