"""Long computations, in a process of their own so that they never hold up a request."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Generic, TypeVar

from recpilot.errors import InputError

T = TypeVar("T")


class Job(Generic[T]):
    """One computation at a time. Its last result stays until there is a new one."""

    def __init__(self) -> None:
        self.result: T | None = None
        self.error: str | None = None
        self._process: BaseProcess | None = None
        self.running = False
        self._lock = threading.Lock()

    def start(self, function: Callable[..., T], *arguments: Any) -> None:
        """Run a module-level function, unless the job is running already."""
        with self._lock:
            if self.running:
                return
            context = multiprocessing.get_context("spawn")
            receiver, sender = context.Pipe(duplex=False)
            process = context.Process(target=_work, args=(sender, function, arguments), daemon=True)
            with sender:
                process.start()
            self._process, self.running, self.error = process, True, None
        threading.Thread(target=self._watch, args=(receiver,), daemon=True).start()

    def discard(self, reason: str) -> None:
        """Drop the result, and stop the computation if one is under way."""
        with self._lock:
            if self.result is not None or self.running:
                self.result, self.error = None, reason
            if self._process:
                self._process.terminate()
                self._process = None

    def _watch(self, receiver: Connection) -> None:
        try:
            with receiver:
                outcome = receiver.recv()
        except (EOFError, OSError):
            outcome = InputError("The computation stopped early. The server's log has the cause.")
        with self._lock:
            if self._process:  # or else it was discarded
                if isinstance(outcome, InputError):
                    self.error = str(outcome)
                else:
                    self.result = outcome
            self._process, self.running = None, False


def _work(sender: Connection, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server ends it
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        sender.send(function(*arguments))
    except InputError as error:
        sender.send(error)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
