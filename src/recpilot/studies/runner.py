"""The one place that knows of threads, progress, Ctrl-C and the seeds of trials."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from typing import TypeAlias, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from recpilot.arrays import Array
from recpilot.kernels.threads import CREW, Crew, cores
from recpilot.seeds import stream

Shared = TypeVar("Shared")
Key: TypeAlias = tuple[int, ...]
Outcome: TypeAlias = dict[str, Array]  # plain arrays, so that it can be stored without pickle
Progress: TypeAlias = Callable[[str, int, int], None]  # stage, trials done, trials in all


@dataclass(frozen=True)
class Runner:
    """Runs independent trials. The outcomes depend on the seed, and never on `jobs`."""

    seed: int = 0
    jobs: int = field(default_factory=cores)
    progress: Progress | None = None

    def run(
        self,
        stage: str,
        trial: Callable[[Shared, Key, np.random.Generator], Outcome],
        shared: Shared,
        keys: Sequence[Key],
    ) -> list[Outcome]:
        """`trial(shared, key, rng)` for each key, in the order of the keys.

        `stage` labels the progress bar and names the random streams, so no two stages of a run
        share a name. `trial` is a module-level function. List the longest trials first.
        """
        crew = Crew(self.jobs)
        report = self.progress or (lambda *_: None)

        def work(key: Key) -> Outcome:
            CREW.set(crew)
            with crew.idle:
                return trial(shared, key, stream(self.seed, stage, *key))

        report(stage, 0, len(keys))
        pool = ThreadPoolExecutor(self.jobs)
        try:
            with threadpool_limits(1):
                futures = [pool.submit(work, key) for key in keys]
                for done, future in enumerate(as_completed(futures), 1):
                    future.result()
                    report(stage, done, len(keys))
            return [future.result() for future in futures]
        finally:
            crew.stopped.set()
            pool.shutdown(wait=False, cancel_futures=True)
