"""Keeping from a recipe every label that is not for training."""

import dataclasses
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np

from jaxnre.base.errors import InputError
from jaxnre.base.tracing import is_concrete
from jaxnre.graph import Embedding
from jaxnre.graph.labels import class_names, row_mask, training_labels


class Supervision(NamedTuple):
    """The labels of one call of a method.

    Attributes:
        arguments: What the recipe gets. `labels` is a boolean matrix of the training nodes' labels,
            and `train` holds their rows. `validation` is such a matrix too, or `None`. Where it can
            be known, a class without a training node has no column, so that it changes nothing.
        seen: A mask of the nodes whose labels the recipe gets.
        classes: The names of all the classes that the caller gave.
        taught: Which of those have a column.
        multi_label: Whether a training node is known to have several.
    """

    arguments: dict[str, Any]
    seen: Any = None
    classes: tuple[Any, ...] = ()
    taught: Any = None
    multi_label: bool = False

    @classmethod
    def of(cls, given: dict[str, Any], learns: bool) -> Supervision:
        """That of a call's arguments. A method that `learns` to predict needs two classes."""
        labels, train, validation = (given.get(x) for x in ("labels", "train", "validation"))
        if labels is None:
            if train is not None or validation is not None:
                raise InputError("`train` and `validation` choose among `labels`. Give those too.")
            return cls({})
        ids = given["graph"].ids
        member = training_labels(ids, labels, train)
        classes = class_names(labels) if is_concrete(labels) else range(member.shape[1])
        matrices, seen = {"labels": member}, member.any(axis=1)
        if validation is not None:
            held = row_mask(len(ids), validation, "validation")
            shared = seen & held
            if train is not None and is_concrete(shared) and shared.any():
                raise InputError("A row is in both `train` and `validation`. Keep it in one.")
            checks = training_labels(ids, labels, held)
            matrices = {"labels": member & ~held[:, None], "validation": checks}
            seen = seen | checks.any(axis=1)
        member, taught = matrices["labels"], np.arange(len(classes))
        if is_concrete(member):
            member = np.asarray(member)
            taught, rows = np.flatnonzero(member.any(axis=0)), np.flatnonzero(member.any(axis=1))
            if len(taught) < 1 + (learns or "validation" in given):
                raise InputError(
                    f"The training nodes have {len(taught)} of the {len(classes)} classes, which "
                    "leaves nothing to learn. Train on labelled nodes of two classes or more."
                )
        else:
            is_rows = train is not None and jnp.asarray(train).dtype.kind != "b"
            rows = jnp.asarray(train) if is_rows else np.arange(len(ids))  # type: ignore[assignment]
        arguments = {name: matrix[:, taught] for name, matrix in matrices.items()}
        checks = arguments.get("validation", np.True_)
        if is_concrete(checks) and not checks.any():
            raise InputError("No row of `validation` has a class that is trained on. Add some.")
        several = is_concrete(member) and bool(member.sum(axis=1).max() > 1)
        return cls(
            arguments | {"train": rows.astype(np.int32)}, seen, tuple(classes), taught, several
        )

    def named(self, result: Embedding) -> Embedding:
        """The result with `memberships` for every class. An untaught one gets 0."""
        found = result.memberships
        if found is None or result.classes:
            return result
        if len(self.taught) < len(self.classes):
            found = jnp.zeros((len(found), len(self.classes)), jnp.float32)
            found = found.at[:, self.taught].set(result.memberships)
        kept = {"taught": self.taught.astype(np.int32)} if result.parameters else {}
        return dataclasses.replace(
            result,
            memberships=found,
            classes=self.classes,
            multi_label=self.multi_label,
            parameters=result.parameters | kept,
        )
