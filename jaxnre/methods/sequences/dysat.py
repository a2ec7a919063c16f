"""DySAT."""

import functools

from jax import Array

from jaxnre.base.settings import DropRate, NotNegative, Positive, Size
from jaxnre.graph import Embedding, Snapshots
from jaxnre.methods.decorator import applies, method
from jaxnre.methods.sequences.attentive import Attentive, apply_attentive, fit_attentive
from jaxnre.training import Folder, Progress

_DESIGN = functools.partial(Attentive, positions=True, recurrent=False, every_step=True)


@method(staged=True, undirected=True)
def dysat(
    key: Array,
    snapshots: Snapshots,
    *,
    dim: Size = 128,
    history: Size = 8,
    num_heads: Size = 8,
    window: Size = 10,
    num_negatives: NotNegative = 1.0,
    dropout: DropRate = 0.2,
    num_epochs: Size = 100,
    learning_rate: Positive = 0.01,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Attend to neighbours in each snapshot, then to a node's own past.

    `infer` applies it to later snapshots.

    Paper: Sankar et al., WSDM 2020.
    Cost: m d + n d² for each snapshot of `history`, an epoch.
    Departures: It trains on the last 8 snapshots, with shared negatives, and no weight decay or
        dropout of attention. One-hot rows pass through a table of width `dim`, and weights multiply
        the terms of the softmax.

    Args:
        key: Decides the starting weights, the walks and the dropout.
        snapshots: Undirected, or taken as A + A^T.
        dim: The width of the vectors.
        history: How many of the last snapshots are attended to.
        num_heads: Of each attention, or their greatest common divisor with `dim`.
        window: The largest distance within a walk at which two nodes are paired.
        num_negatives: The total weight of the negatives of a pair. Traced.
        dropout: Of the nodes' own vectors. Traced.
        num_epochs: Steps, each over all nodes.
        learning_rate: Of Adam. Traced.
        progress: Called with the epochs done and the epochs in all, in place of the bar.
        checkpoint: A folder to resume from and to save into, or a `Checkpoint`.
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


applies(dysat, functools.partial(apply_attentive, _DESIGN))
