"""DHPE."""

from jax import Array

from jaxnre.base.settings import Fraction, Size
from jaxnre.graph import Change, Embedding
from jaxnre.methods.incremental import incremental
from jaxnre.methods.perturbation import spectra
from jaxnre.methods.perturbation.spectra import Spectrum, Updater


@incremental(by_node=spectra.BY_NODE, undirected=True)
def dhpe(
    key: Array,
    state: Embedding | None,
    change: Change,
    *,
    dim: Size = 128,
    relative_decay: Fraction = 0.8,
    updater: Updater = "subspace",
    tolerance: Fraction = 0.05,
) -> Embedding:
    """Follow the best low-rank fit of Katz's index as a graph changes.

    `vectors @ context.T` is that fit. Katz's index has the adjacency matrix's eigenvectors, so it
    is those that are followed. A node without an edge has zeros.

    Paper: Zhu et al., TKDE 2018.
    Cost: As `dane`.
    Departures: Our reconstruction, on the adjacency matrix's eigenpairs. The default `updater`.
        Beta follows each snapshot's radius.

    Args:
        key: Starts the solver.
        snapshots: Undirected, or taken as A + A^T.
        dim: The rank.
        relative_decay: Katz's beta, times each snapshot's own spectral radius. Traced.
        updater: "first_order" is the paper's perturbation, which drifts and leaves new nodes at
            zero. "subspace" iterates from the old vectors, and starts anew where that fails.
        tolerance: The mean residual that "subspace" allows: see `linalg.refined`. Traced.
        progress: Called with the snapshots done and those in all, in place of the bar.
    """
    graph, problem = change.graph, spectra.strongest(change.graph, relative_decay)
    found = spectra.followed(key, problem, Spectrum.kept_in(state), change, dim, updater, tolerance)
    vectors, context = spectra.factors(found, relative_decay, state)
    return Embedding(vectors, graph.ids, context, found.status, parameters=found.parameters())
