"""DyHAN."""

from jax import Array

from jaxnre.base.settings import DropRate, NotNegative, Positive, Size
from jaxnre.graph import Embedding, Snapshots
from jaxnre.methods.decorator import applies, method
from jaxnre.methods.sequences.attentive import Attentive, apply_attentive, fit_attentive
from jaxnre.training import Folder, Progress


@method(staged=True, undirected=True)
def dyhan(
    key: Array,
    snapshots: Snapshots,
    *,
    dim: Size = 32,
    history: Size = 8,
    num_heads: Size = 4,
    window: Size = 2,
    negative_weight: NotNegative = 1.0,
    dropout: DropRate = 0.2,
    num_epochs: Size = 100,
    learning_rate: Positive = 0.01,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Attend to neighbours, then to edge types, then to a node's own past (Yang et al., 2020).

    Only the last snapshot's walks train it. `infer` applies it to later snapshots. Differs from the
    paper as `dysat` does, and all neighbours count, not a sample.

    Args:
        key: Decides the starting weights, the walks and the dropout.
        snapshots: Undirected, or taken as A + A^T. The kinds of their events are the edge types.
        dim: The width of the vectors.
        history: How many of the last snapshots are attended to.
        num_heads: Of each attention, or their greatest common divisor with `dim`.
        window: The largest distance within a walk at which two nodes are paired.
        negative_weight: Of the mean over the negatives. Traced.
        dropout: Of the nodes' own vectors. Traced.
        num_epochs: Steps, each over all nodes.
        learning_rate: Of Adam. Traced.
        progress: Called with the epochs done and the epochs in all, in place of the bar.
        checkpoint: A folder to resume from and to save into, or a `Checkpoint`.
    """
    return fit_attentive(
        key,
        _model(snapshots.num_nodes, dim, num_heads),
        snapshots,
        history,
        window,
        (dropout, negative_weight),
        num_epochs=num_epochs,
        learning_rate=learning_rate,
        progress=progress,
        checkpoint=checkpoint,
    )


def _model(n: int, dim: int, num_heads: int) -> Attentive:
    return Attentive(n + 1, dim, num_heads, positions=False, recurrent=False, every_step=False)


def _apply(snapshots: Snapshots, fitted: Embedding) -> Embedding:
    model = _model(len(fitted.ids), fitted.dim, fitted.settings["num_heads"])
    return apply_attentive(model, snapshots, fitted)


applies(dyhan, _apply)
