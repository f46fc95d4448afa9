"""The unit of work, and finished ones on disk, so that an interrupted run resumes."""

import hashlib
import itertools
import os
import shutil
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from recpilot.arrays import Array
from recpilot.seeds import stream

Shared = TypeVar("Shared")
Key: TypeAlias = tuple[int, ...]
Outcome: TypeAlias = dict[str, Array]  # plain arrays, so that it can be stored without pickle


@dataclass(frozen=True)
class Stage(Generic[Shared]):
    """All that a thread, or another machine, needs to run any trial of one stage."""

    name: str
    trial: Callable[[Shared, Key, np.random.Generator], Outcome]
    shared: Shared
    seed: int

    def __call__(self, key: Key) -> Outcome:
        return self.trial(self.shared, key, stream(self.seed, self.name, *key))


class Batch(NamedTuple):
    """Trials that need nothing from those of other batches."""

    trial: Callable[[Any, Key, np.random.Generator], Outcome]
    shared: Any
    keys: Sequence[Key]


def batch_trial(batches: Sequence[Batch], key: Key, rng: np.random.Generator) -> Outcome:
    """The key is a batch's number, then its own key."""
    trial, shared, _ = batches[key[0]]
    return trial(shared, key[1:], rng)


FOLDER = ".recpilot-trials"


@cache
def code_digest() -> str:
    """Tells releases apart, and commits between them too: other code may give other trials."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


@dataclass(frozen=True)
class Checkpoints:
    folder: Path
    stages: Iterator[int] = field(default_factory=itertools.count)

    def of_run(self, *inputs: str | bytes) -> "Checkpoints":
        """A place for the run that has exactly these inputs."""
        digest = hashlib.sha256(repr([code_digest(), np.__version__, *inputs]).encode())
        return Checkpoints(self.folder / digest.hexdigest()[:32])

    def next_stage(self) -> "Checkpoints":
        """Equal inputs go through equal stages, so their order names them."""
        return Checkpoints(self.folder / str(next(self.stages)))

    def _path(self, key: Key) -> Path:
        return self.folder / f"trial-{'-'.join(map(str, key))}.npz"

    def load(self, keys: Sequence[Key]) -> dict[Key, Outcome]:
        found = {}
        for key in keys:
            # A file that a crash cut short fails its checksum, and its trial runs again.
            with (
                suppress(OSError, EOFError, ValueError, zipfile.BadZipFile),
                self._path(key).open("rb") as file,
            ):
                found[key] = dict(np.load(file))
        return found

    def store(self, key: Key, outcome: Outcome) -> None:
        # A full disk costs the chance to resume, and need not cost the run.
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            partial = self._path(key).with_suffix(f".{os.getpid()}.npz")
            np.savez(partial, allow_pickle=False, **outcome)
            partial.replace(self._path(key))

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
