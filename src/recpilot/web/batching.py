"""Answer together the questions that arrive together."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

Q = TypeVar("Q")
A = TypeVar("A")


class Batcher(Generic[Q, A]):
    """It gathers what is asked in one turn of the event loop, so a lone question never waits."""

    def __init__(self, answer_all: Callable[[Sequence[Q]], Sequence[A]]) -> None:
        self.answer_all = answer_all
        self._waiting: dict[asyncio.Future[A], Q] = {}

    def ask(self, question: Q) -> asyncio.Future[A]:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._answer)
        self._waiting[future := loop.create_future()] = question
        return future

    def _answer(self) -> None:
        waiting = {future: asked for future, asked in self._waiting.items() if not future.done()}
        self._waiting = {}
        try:
            answers = self.answer_all(list(waiting.values()))
        except Exception as error:
            for future in waiting:
                future.set_exception(error)
        else:
            for future, answer in zip(waiting, answers, strict=True):
                future.set_result(answer)
