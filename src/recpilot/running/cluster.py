"""The same trials on dask.distributed."""

import pickle
import uuid
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any

from threadpoolctl import threadpool_limits

from recpilot.errors import InputError
from recpilot.kernels.threads import BUDGET, CoreBudget
from recpilot.running.trials import Key, Outcome, Stage, code_digest

_PATIENCE = 5  # seconds
_unpacked: dict[str, Stage[Any]] = {}  # on a worker: the current stage


@contextmanager
def connected(cluster: Any) -> Iterator[Any]:
    """A checked client for an address. A client that the caller made stays open."""
    if cluster is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "A cluster needs recpilot's `cluster` extra: install '.[cluster]'."
        ) from None
    if isinstance(cluster, Client):
        yield _checked(cluster)
        return
    try:
        client = Client(cluster, timeout=_PATIENCE, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {cluster}: {error}") from None
    with client:
        yield _checked(client)


def _checked(client: Any) -> Any:
    try:
        client.wait_for_workers(1, timeout=_PATIENCE)
    except TimeoutError:
        raise InputError("The Dask scheduler has no workers.") from None

    def digest() -> str:
        # Sent by value, so that it also runs, and fails cleanly, where recpilot is missing.
        from recpilot.running.trials import code_digest

        return code_digest()

    digests = client.run(digest, on_error="return")
    if others := sorted(worker for worker, found in digests.items() if found != code_digest()):
        raise InputError(f"The worker at {others[0]} needs the same recpilot as this machine.")
    return client


def on_cluster(
    client: Any, work: Stage[Any], keys: list[Key]
) -> Generator[tuple[Key, Outcome], None, None]:
    import cloudpickle
    from distributed import KilledWorker, as_completed
    from distributed.client import FutureCancelledError

    if not keys:
        return
    # Every worker gets a copy, so that losing one loses nothing. As bytes, because Dask's own
    # packing makes arrays read-only, and then every kernel would compile again.
    name = uuid.uuid4().hex
    [packed] = client.scatter([cloudpickle.dumps(work)], broadcast=True, hash=False)
    futures = [client.submit(_run, name, packed, list(key), pure=False) for key in keys]
    try:
        for future in as_completed(futures, loop=client.loop):  # type: ignore[no-untyped-call]
            yield future.result()
    except (KilledWorker, FutureCancelledError) as error:
        raise InputError(f"The cluster lost the work. Run again to resume. {error}") from None
    finally:
        client.cancel([*futures, packed])


def _run(name: str, packed: bytes, key: list[int]) -> tuple[Key, Outcome]:
    if (work := _unpacked.get(name)) is None:
        _unpacked.clear()
        work = _unpacked[name] = pickle.loads(packed)
    BUDGET.set(CoreBudget(0))  # Dask gives each of a worker's threads a trial
    with threadpool_limits(1):
        return tuple(key), work(tuple(key))
