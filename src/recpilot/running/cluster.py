"""The same trials on dask.distributed."""

import pickle
import uuid
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from threadpoolctl import threadpool_limits

from recpilot.errors import InputError
from recpilot.kernels.threads import BUDGET, CoreBudget
from recpilot.running.trials import Key, Outcome, Stage, code_digest

_PATIENCE = 5  # seconds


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
    from distributed import KilledWorker, WorkerPlugin, as_completed
    from distributed.client import FutureCancelledError
    from distributed.comm.core import CommClosedError

    if not keys:
        return
    name = f"recpilot-{uuid.uuid4().hex}"

    # Both go by value and name nothing of recpilot, so the scheduler can do without it.
    class Shipment(WorkerPlugin):
        """The scheduler keeps a plugin for all workers, present and future, whichever die."""

        # As bytes: Dask's own packing makes arrays read-only, and every kernel would compile again.
        def __init__(self, packed: bytes) -> None:
            self.packed = packed

    def trial(key: list[int]) -> tuple[Key, Outcome]:
        from recpilot.running.cluster import run_on_worker

        return run_on_worker(name, tuple(key))

    shipment, futures = Shipment(cloudpickle.dumps(work)), []
    try:
        try:
            client.register_plugin(shipment, name=name)
        except OSError:  # a worker died before the scheduler knew of it
            client.register_plugin(shipment, name=name)
        for place, key in enumerate(keys):
            futures.append(client.submit(trial, list(key), pure=False, priority=-place))
        for future in as_completed(futures, loop=client.loop):  # type: ignore[no-untyped-call]
            yield future.result()
    except (KilledWorker, FutureCancelledError, CommClosedError) as error:
        raise InputError(f"The cluster lost the work. Run again to resume. {error}") from None
    finally:
        if client.status == "running":
            client.cancel(futures)
            # A worker may die at this moment, and then it has nothing to forget.
            with suppress(OSError):
                client.unregister_worker_plugin(name)


def run_on_worker(name: str, key: Key) -> tuple[Key, Outcome]:
    from distributed import get_worker

    shipment: Any = get_worker().plugins[name]
    if not hasattr(shipment, "stage"):
        shipment.stage = pickle.loads(shipment.packed)
    BUDGET.set(CoreBudget(0))  # Dask gives each of a worker's threads a trial
    with threadpool_limits(1):
        return key, shipment.stage(key)
