"""The types of nodes, and the meta paths that they allow."""

import itertools
import unicodedata
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxnre.base.errors import InputError, TooLargeError
from jaxnre.base.tracing import pytree, static
from jaxnre.graph.ids import Ids

MetaPath = str | Sequence[str]

MAX_TYPES = 64


@pytree
class NodeTypes:
    """A type for each node. Attach them with `Graph.with_types`.

    Attributes:
        codes: Each row's place in `names`.
        names: The types, sorted.
        links: The pairs of codes that some edge joins, each in both orders. A pair is a relation.
    """

    codes: Array
    names: tuple[str, ...] = static()
    links: tuple[tuple[int, int], ...] = static()

    @classmethod
    def of(cls, types: Any, ids: Ids, sources: Any, targets: Any) -> NodeTypes:
        """From a type by id or by row, and the rows at the ends of the edges."""
        if hasattr(types, "items"):
            given = dict(types.items())
            ids.find(given)
            types = [given.get(node) for node in ids]
        if len(types) != len(ids):
            raise InputError(
                f"There are {len(ids)} nodes but {len(types)} types. Give one type per row, or a "
                "mapping from ids to types."
            )
        for node, name in zip(ids, types, strict=True):
            if not isinstance(name, str | int | np.integer):
                raise InputError(f"The type of {node!r} is {name!r}. Give every node one name.")
        names, codes = np.unique(np.array(types, str), return_inverse=True)
        if len(names) > MAX_TYPES:
            raise TooLargeError(
                f"There are {len(names):,} types, such as {Ids(names)!r}, and at most {MAX_TYPES} "
                "are taken. Check that these are kinds of node, not ids, or merge some."
            )
        folded = [unicodedata.normalize("NFKC", name).casefold().strip() for name in names]
        if twins := [str(x) for x, own in zip(names, folded, strict=True) if folded.count(own) > 1]:
            raise InputError(f"The types {twins} differ only in spelling. Write each in one way.")
        linked = np.zeros((len(names), len(names)), bool)
        linked[codes[sources], codes[targets]] = True
        links = tuple((a, b) for a, b in np.argwhere(linked | linked.T).tolist())
        return cls(jax.device_put(codes.astype(np.int32)), tuple(names.tolist()), links)

    @property
    def relations(self) -> tuple[tuple[int, int], ...]:
        """The links, each in one order."""
        return tuple((a, b) for a, b in self.links if a <= b)

    @property
    def masks(self) -> Array:
        """Types by nodes: whether the node has the type."""
        return jnp.arange(len(self.names))[:, None] == self.codes

    def code(self, name: str) -> int:
        """A type's place in `names`."""
        if str(name) not in self.names:
            raise InputError(f"No node has the type {name!r}. Choose from {', '.join(self.names)}.")
        return self.names.index(str(name))

    def path(self, meta_path: MetaPath) -> tuple[int, ...]:
        """The codes along a meta path, such as "author-paper-author" or a list of those names."""
        names = meta_path.split("-") if isinstance(meta_path, str) else list(meta_path)
        if len(names) < 2:
            raise InputError(f"A meta path needs two types, as in 'a-b', got {meta_path!r}.")
        codes = tuple(self.code(str(name).strip()) for name in names)
        for a, b in itertools.pairwise(codes):
            if (a, b) not in self.links:
                known = (f"{self.names[x]}-{self.names[y]}" for x, y in self.relations)
                raise InputError(
                    f"The meta path {'-'.join(map(str, names))} is broken: no edge is of the kind "
                    f"{self.names[a]}-{self.names[b]}. The links are {', '.join(known) or 'none'}."
                )
        return codes

    def __repr__(self) -> str:
        return f"NodeTypes({', '.join(self.names)})"
