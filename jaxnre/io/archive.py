"""Embeddings as `.npz` archives, which keep everything and hold no pickle."""

import json
import zipfile
from pathlib import Path
from typing import IO, Any

import jax
import numpy as np

from jaxnre.base.errors import InputError
from jaxnre.graph import Embedding, Ids
from jaxnre.io.files import reading

VERSION = 1
_ARRAYS = ("vectors", "context", "losses", "status", "fingerprint", "labels_seen", "memberships")
_PARAMETER = "parameters/"


def write_archive(embedding: Embedding, file: IO[bytes]) -> None:
    """Write the arrays under their own names, and the rest as JSON under `meta`."""
    ids = np.asarray(embedding.ids)
    meta = {
        "format": "jaxnre.Embedding",
        "version": VERSION,
        "method": embedding.method,
        "scale_widths": embedding.scale_widths,
        "classes": json.loads(json.dumps(embedding.classes, default=str)),
        "multi_label": embedding.multi_label,
        "by_distance": embedding.by_distance,
        "vocabulary": embedding.vocabulary and embedding.vocabulary.tolist(),
        "static_settings": embedding.static_settings,
        "traced_settings": {
            k: np.asarray(v).tolist() for k, v in embedding.traced_settings.items()
        },
    }
    if ids.dtype == object:  # mixed types, tuples or huge integers: `ids` is only for display
        meta["ids"], ids = embedding.ids.tolist(), np.array([str(node) for node in embedding.ids])
    arrays = {name: getattr(embedding, name) for name in _ARRAYS}
    arrays |= {_PARAMETER + name: array for name, array in embedding.parameters.items()}
    arrays = {name: np.asarray(array) for name, array in arrays.items() if array is not None}
    np.savez(file, allow_pickle=False, ids=ids, meta=np.array(json.dumps(meta)), **arrays)


def read_archive(path: Path) -> Embedding:
    """Read what `write_archive` wrote, or any archive of `ids` and `vectors`."""
    with reading(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                stored = dict(archive)
            meta = json.loads(stored["meta"].item()) if "meta" in stored else {}
            version = meta.get("version", VERSION)
            if version == VERSION:
                return _embedding(stored, meta)
        except (zipfile.BadZipFile, KeyError, ValueError, TypeError, AttributeError) as error:
            raise InputError(
                f"{path} is damaged, cut short or not a saved embedding ({error}). Save it again."
            ) from None
    raise InputError(
        f"{path} has format version {version}, which needs a newer jaxnre. Upgrade it."
    )


def _embedding(stored: dict[str, Any], meta: dict[str, Any]) -> Embedding:
    return Embedding(
        ids=Ids(_tuples(meta["ids"]) if "ids" in meta else stored["ids"]),
        method=meta.get("method", ""),
        scale_widths=_tuples(meta.get("scale_widths", [])),
        classes=_tuples(meta.get("classes", [])),
        multi_label=meta.get("multi_label", False),
        by_distance=meta.get("by_distance", False),
        vocabulary=meta.get("vocabulary") and Ids(meta["vocabulary"]),
        parameters={
            name.removeprefix(_PARAMETER): jax.device_put(array)
            for name, array in stored.items()
            if name.startswith(_PARAMETER)
        },
        static_settings=_tuples(meta.get("static_settings", [])),
        traced_settings={k: _setting(v) for k, v in meta.get("traced_settings", {}).items()},
        **{name: jax.device_put(stored[name]) for name in _ARRAYS if name in stored},
    )


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _setting(value: Any) -> Any:
    array = np.asarray(value)
    return value if value is None else array.astype("f4" if array.dtype.kind == "f" else "i4")[()]
