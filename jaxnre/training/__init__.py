"""Objectives, and the optax loops for embedding tables and for flax models."""

from jaxnre.training.descent import minimize
from jaxnre.training.hooks import Folder, Progress
from jaxnre.training.losses import link_loss, margin_loss, point_process_loss, sampled_loss
from jaxnre.training.models import Fit, ModelTrainer, fit_model
from jaxnre.training.objectives import Objective, cbow, pairs, prefixes, skip_gram
from jaxnre.training.rows import RowTask, fit_rows, random_table, rows_per_step
from jaxnre.training.sequences import fit_sequence
from jaxnre.training.tables import Guide, Sampler, State, Trainer, fit_tables
from jaxnre.training.updates import Optimizer, is_elementwise, update_rows

__all__ = [
    "Fit",
    "Folder",
    "Guide",
    "ModelTrainer",
    "Objective",
    "Optimizer",
    "Progress",
    "RowTask",
    "Sampler",
    "State",
    "Trainer",
    "cbow",
    "fit_model",
    "fit_rows",
    "fit_sequence",
    "fit_tables",
    "is_elementwise",
    "link_loss",
    "margin_loss",
    "minimize",
    "pairs",
    "point_process_loss",
    "prefixes",
    "random_table",
    "rows_per_step",
    "sampled_loss",
    "skip_gram",
    "update_rows",
]
