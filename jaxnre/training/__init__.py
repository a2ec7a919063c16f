"""Objectives, and the optax loop that trains embedding tables on them."""

from jaxnre.training.descent import minimize
from jaxnre.training.objectives import Objective, cbow, pairs, prefixes, skip_gram
from jaxnre.training.tables import Folder, Progress, Sampler, State, Trainer, fit_tables
from jaxnre.training.updates import Optimizer, is_elementwise, update_rows

__all__ = [
    "Folder",
    "Objective",
    "Optimizer",
    "Progress",
    "Sampler",
    "State",
    "Trainer",
    "cbow",
    "fit_tables",
    "is_elementwise",
    "minimize",
    "pairs",
    "prefixes",
    "skip_gram",
    "update_rows",
]
