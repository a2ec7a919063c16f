"""DyHATR."""

import functools

from jax import Array

from jaxnre.base.settings import DropRate, NotNegative, Positive, Size
from jaxnre.graph import Embedding, Snapshots
from jaxnre.methods.decorator import applies, method
from jaxnre.methods.sequences.attentive import Attentive, apply_attentive, fit_attentive
from jaxnre.training import Folder, Progress

_DESIGN = functools.partial(Attentive, positions=True, recurrent=True, every_step=False)


@method(staged=True, undirected=True)
def dyhatr(
    key: Array,
    snapshots: Snapshots,
    *,
    dim: Size = 32,
    history: Size = 8,
    num_heads: Size = 4,
    window: Size = 2,
    num_negatives: NotNegative = 1.0,
    dropout: DropRate = 0.2,
    num_epochs: Size = 100,
    learning_rate: Positive = 0.01,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """DyHAN with an LSTM and position vectors before its attention over time.

    It is used as `dyhan` is. The settings are those of `dysat`.

    Paper: Xue et al., ECML-PKDD 2020.
    Cost: As `dyhan`.
    Departures: As `dysat`, and all neighbours count, in full batches.
    """
    return fit_attentive(
        key,
        _DESIGN(snapshots.num_nodes + 1, dim, num_heads),
        snapshots,
        history,
        window,
        (dropout, num_negatives),
        num_epochs=num_epochs,
        learning_rate=learning_rate,
        progress=progress,
        checkpoint=checkpoint,
    )


applies(dyhatr, functools.partial(apply_attentive, _DESIGN))
