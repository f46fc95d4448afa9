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
        self._busy = threading.Lock()

    @property
    def running(self) -> bool:
        return self._busy.locked()

    def start(self, function: Callable[..., T], *arguments: Any) -> None:
        """Run a module-level function, unless the job is running already."""
        if self._busy.acquire(blocking=False):
            self.error = None
            threading.Thread(target=self._watch, args=(function, arguments), daemon=True).start()

    def stop(self) -> None:
        if process := self._process:
            process.terminate()

    def _watch(self, function: Callable[..., T], arguments: tuple[Any, ...]) -> None:
        try:
            context = multiprocessing.get_context("spawn")
            receiver, sender = context.Pipe(duplex=False)
            with receiver:
                with sender:
                    process = context.Process(
                        target=_work, args=(sender, function, arguments), daemon=True
                    )
                    process.start()
                self._process = process
                outcome = receiver.recv()
            if isinstance(outcome, InputError):
                self.error = str(outcome)
            else:
                self.result = outcome
        except (EOFError, OSError):
            self.error = "The computation stopped early. The server's log has the cause."
        finally:
            self._process = None
            self._busy.release()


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
