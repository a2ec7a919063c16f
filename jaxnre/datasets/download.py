"""Fetching pinned files into the cache."""

import os
from pathlib import Path

lazy import platformdirs
lazy import pooch

from jaxnre.base.errors import InputError


def cache_folder() -> Path:
    """`$JAXNRE_DATA`, or else a folder in the user's cache."""
    default = platformdirs.user_cache_path("jaxnre") / "data"
    return Path(os.environ.get("JAXNRE_DATA") or default).expanduser()


def fetch(dataset: str, name: str, url: str, sha256: str) -> Path:
    """The path of a file with the right hash, downloaded if it is missing."""
    path = cache_folder() / dataset / name
    if path.exists() and pooch.file_hash(str(path)) != sha256:
        raise InputError(f"{path} is not the published file: its sha256 differs. Move it away.")
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", fname=name, path=path.parent))
    except (OSError, ValueError) as error:
        cause = "its sha256 differs" if type(error) is ValueError else type(error).__name__
        raise InputError(
            f"Could not download {url} ({cause}). Fetch it yourself and save it as {path}, or set "
            f"JAXNRE_DATA to a folder that holds {dataset}/{name}."
        ) from None
