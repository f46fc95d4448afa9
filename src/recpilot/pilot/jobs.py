"""Long computations, in a process of their own so that they never hold up a request."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Generic, NamedTuple, TypeVar

from recpilot.errors import InputError

T = TypeVar("T")
_STOPPED = "The computation stopped early. The server's log has the cause."


class JobStage(NamedTuple):
    name: str = "Starting"
    done: int = 0
    total: int = 1


class Job(Generic[T]):
    """One computation at a time. Its last result stays until there is a new one.

    `keep` is told of each new result, and of None when one is discarded.
    """

    def __init__(
        self, result: T | None = None, keep: Callable[[T | None], object] = lambda _: None
    ) -> None:
        self.result = result
        self.error: str | None = None
        self.running = False
        self.stage = JobStage()
        self._keep = keep
        self._process: BaseProcess | None = None
        self._lock = threading.RLock()

    def start(self, function: Callable[..., T], *arguments: Any) -> None:
        """Run a module-level function that takes `progress`, unless the job is running already."""
        with self._lock:
            if self.running:
                return
            context = multiprocessing.get_context("spawn")
            receiver, sender = context.Pipe(duplex=False)
            process = context.Process(target=_work, args=(sender, function, arguments), daemon=True)
            with sender:
                process.start()
            self._process, self.running, self.error, self.stage = process, True, None, JobStage()
        threading.Thread(target=self._watch, args=(receiver,), daemon=True).start()

    def adopt(self, result: T | None) -> None:
        with self._lock:
            self.result, self.error = result, None
            try:
                self._keep(result)
            except Exception:
                logging.getLogger(__name__).exception("A result could not be stored.")

    def discard(self, reason: str) -> None:
        """Drop the result, and stop the computation if one is under way."""
        with self._lock:
            if self.result is not None or self.running:
                self.adopt(None)
                self.error = reason
            self.stop()

    def stop(self) -> None:
        with self._lock:
            if self._process:
                self._process.terminate()
                self._process = None

    def _watch(self, receiver: Connection) -> None:
        try:
            with receiver:
                while isinstance(outcome := receiver.recv(), JobStage):
                    self.stage = outcome
        except (EOFError, OSError):
            outcome = InputError(_STOPPED)
        with self._lock:
            if self._process:  # or else it was stopped
                if isinstance(outcome, InputError):
                    self.error = f"The last run failed. {outcome}"
                else:
                    self.adopt(outcome)
            self._process, self.running = None, False


def _work(sender: Connection, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server ends it
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        sender.send(function(*arguments, progress=lambda *stage: sender.send(JobStage(*stage))))
    except InputError as error:
        sender.send(InputError(str(error)))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
