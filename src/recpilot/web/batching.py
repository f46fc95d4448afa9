"""Answer together the questions that arrive together."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

Q = TypeVar("Q")
A = TypeVar("A")
# A busy connection needs about three turns of the event loop from an answer to its next question.
# Waiting for fewer splits the connections into groups that never meet.
_TURNS = 4


class Batcher(Generic[Q, A]):
    """It gathers what is asked in a few turns of the event loop. An idle turn does not sleep."""

    def __init__(self, answer_all: Callable[[Sequence[Q]], Sequence[A]]) -> None:
        self.answer_all = answer_all
        self._waiting: dict[asyncio.Future[A], Q] = {}

    def ask(self, question: Q) -> asyncio.Future[A]:
        if not self._waiting:
            self._gather(_TURNS)
        self._waiting[future := asyncio.get_running_loop().create_future()] = question
        return future

    def _gather(self, turns: int) -> None:
        if turns:
            asyncio.get_running_loop().call_soon(self._gather, turns - 1)
        else:
            self._answer()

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
