"""Objectives, and the optax loops for embedding tables and for flax models."""

from jaxnre.training.descent import minimize
from jaxnre.training.models import Fit, ModelTrainer, fit_model
from jaxnre.training.objectives import Objective, cbow, pairs, prefixes, skip_gram
from jaxnre.training.tables import Folder, Guide, Progress, Sampler, State, Trainer, fit_tables
from jaxnre.training.updates import Optimizer, is_elementwise, update_rows

__all__ = [
    "Fit",
    "Folder",
    "Guide",
    "ModelTrainer",
    "Objective",
    "Optimizer",
    "Progress",
    "Sampler",
    "State",
    "Trainer",
    "cbow",
    "fit_model",
    "fit_tables",
    "is_elementwise",
    "minimize",
    "pairs",
    "prefixes",
    "skip_gram",
    "update_rows",
]
