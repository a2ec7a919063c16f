"""Keeping the state of training in a folder, through Orbax."""

import contextlib
import dataclasses
import hashlib
import inspect
import os
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
lazy import orbax.checkpoint as ocp
lazy from jax.experimental.multihost_utils import process_allgather

from jaxnre.base.errors import InputError
from jaxnre.base.mesh import gathered, num_shards
from jaxnre.base.settings import Number
from jaxnre.graph import Ids
from jaxnre.io.files import PathLike
from jaxnre.training.updates import described

VERSION = 1
_SECONDS = Number("a number of seconds, 0 or more", 0, static=True)


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    """A folder in which training keeps its latest state, and from which the same call resumes.

    A method's `checkpoint` takes this, or only the folder. A call with another graph, key or
    setting is refused. The last state stays, so delete the folder once the result is saved.

    Attributes:
        folder: Made if need be. Nothing in it is touched but the subfolders `jaxnre-part-*`.
        every: The seconds of training between two saves.
        run: What the state belongs to. Methods fill this in.
        parts: Which of a method's separately trained parts this is, and which part of that.
    """

    folder: PathLike
    every: float = 300
    run: Mapping[str, str] | None = None
    parts: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.folder, str | os.PathLike) or self.folder == "":
            raise InputError(f"`checkpoint` must be a folder's path, got {self.folder!r}.")
        if "[" in str(self._path):  # Orbax would save there, and never find the save again
            raise InputError(
                f"A checkpoint's path cannot hold `[`: name another than {self._path}."
            )
        _SECONDS.clean("every", self.every)

    @property
    def _path(self) -> Path:
        return Path(self.folder).expanduser().resolve()

    def part(self, number: int) -> Checkpoint:
        """The checkpoint of one of several runs of training."""
        return dataclasses.replace(self, parts=(*self.parts, number))

    def of(self, arguments: Mapping[str, Any]) -> Checkpoint:
        """The checkpoint of a call with these arguments, unless it has a call already."""
        if self.run is not None:
            return self
        devices = {"devices": f"{num_shards()} {jax.default_backend()}"}
        known = {**arguments, "optimizer": described(arguments["optimizer"])}
        return dataclasses.replace(self, run={k: _fact(v) for k, v in known.items()} | devices)

    @contextlib.contextmanager
    def resumed(self, fresh: Any) -> Iterator[tuple[Any, Callable[[Any], None]]]:
        """The latest state, which uses `fresh` up, or else `fresh`; and what to call each round."""
        # Saves block, since the next round overwrites the tables. An older save is deleted only
        # after a newer one has been renamed into place.
        options = ocp.CheckpointManagerOptions(
            max_to_keep=1, enable_async_checkpointing=False, cleanup_tmp_directories=True
        )
        with self._file_errors():
            path = self._path / f"jaxnre-part-{'-'.join(map(str, self.parts)) or 0}"
            path.mkdir(parents=True, exist_ok=True)
            manager = ocp.CheckpointManager(path, options=options)
        saved_at = time.monotonic()

        def keep(state: Any) -> None:
            nonlocal saved_at
            done = int(state.round)
            if _agreed(time.monotonic() - saved_at >= self.every) or done == len(state.losses):
                about = ocp.args.JsonSave({"version": VERSION, "run": self.run})
                arrays = ocp.args.StandardSave(jax.tree.leaves(state))
                with self._file_errors():
                    manager.save(done, args=ocp.args.Composite(about=about, arrays=arrays))
                saved_at = time.monotonic()

        with manager:
            yield fresh if manager.latest_step() is None else self._restored(manager, fresh), keep

    def _restored(self, manager: Any, fresh: Any) -> Any:
        def restore(**item: Any) -> Any:
            with self._file_errors():
                return manager.restore(manager.latest_step(), args=ocp.args.Composite(**item))

        self._check(restore(about=ocp.args.JsonRestore()).about)
        leaves, structure = jax.tree.flatten(fresh)
        shapes = [jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=x.sharding) for x in leaves]
        for leaf in leaves:
            leaf.delete()
        return jax.tree.unflatten(
            structure, restore(arrays=ocp.args.StandardRestore(shapes)).arrays
        )

    def _check(self, about: dict[str, Any]) -> None:
        if about["version"] != VERSION:
            raise InputError(
                f"The checkpoint in {self.folder} has format version {about['version']}, which "
                "needs a newer jaxnre. Upgrade it."
            )
        for name, now in (self.run or {}).items():
            if (then := about["run"].get(name)) != now:
                change = f"`{name}` was {then}, not {now}"
                raise InputError(
                    f"The checkpoint in {self.folder} is from another run: "
                    f"{f'its `{name}` differs' if '#' in f'{then}{now}' else change}. "
                    "Repeat that call to resume it, or name another folder."
                )

    @contextlib.contextmanager
    def _file_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Orbax and TensorStore raise many kinds, the base one too
            raise InputError(
                f"Cannot use the checkpoint in {self.folder} ({str(error)[:200]}). Check that the "
                "folder is writable and has room or, if it is damaged, delete it."
            ) from error


def _agreed(due: bool) -> bool:
    """Whether any process's clock says so."""
    if jax.process_count() == 1:
        return due
    return bool(process_allgather(np.array(due)).any())


def _fact(value: Any) -> str:
    """A plain setting as text, and anything else as # and a digest."""
    if value is None or isinstance(value, str | int | float | np.generic):
        return str(value)
    digest = hashlib.sha256()
    for piece in _pieces(value):
        digest.update(piece)
    return f"#{digest.hexdigest()}"


def _pieces(value: Any) -> Iterator[Any]:
    """Bytes that tell a value from others, and are the same in every process."""
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        value = list(value.items())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _pieces(item)
    elif value is None or isinstance(value, str | int | float | range):
        yield f"{value!a},".encode()
    elif inspect.isfunction(value):
        yield f"{value.__module__}.{value.__qualname__},".encode()
    elif isinstance(value, Ids):
        yield value.digest
    elif isinstance(value, jax.Array) and jnp.issubdtype(value.dtype, jax.dtypes.prng_key):
        yield from _pieces(jax.random.key_data(value))
    elif (array := np.asarray(gathered(value))).dtype != object:
        yield f"{array.dtype}{array.shape}".encode()
        yield np.ascontiguousarray(array)
    else:
        raise InputError(
            f"A checkpoint cannot tell one {type(value).__name__} from another. Pass an array."
        )
