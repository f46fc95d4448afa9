import asyncio

import pytest

from recpilot.data.generating import generate
from recpilot.service.ranking import ListQuery
from recpilot.service.store import Rating
from recpilot.web.batching import Batcher


def test_questions_asked_together_each_get_their_own_answer(start):
    pilot = start(ratings=generate(users=60, items=40, modes=2, density=0.3))
    pilot.add_ratings([Rating("user02", "item05", "scanning", 1)])
    questions = [
        ListQuery(person, recent, mode, n)
        for person in ("user01", "user02", "stranger", None)
        for recent in ({}, {"item03": 5, "item09": 1})
        for mode in (None, "scanning", "problemistic")
        for n in (3, 40)
    ]
    sizes = []
    batcher = Batcher(lambda asked: sizes.append(len(asked)) or pilot.ranker.recommend_many(asked))

    async def ask_all():
        batcher.ask(questions[0]).cancel()  # a caller who has gone
        return await asyncio.gather(*map(batcher.ask, questions))

    for question, answer in zip(questions, asyncio.run(ask_all()), strict=True):
        alone = pilot.ranker.recommend(*question[:4])
        assert answer[1:] == alone[1:]
        assert answer.entries == [e._replace(score=pytest.approx(e.score)) for e in alone.entries]
    assert sizes == [len(questions)]


def test_a_failure_reaches_the_callers_and_not_the_next_ones():
    batcher = Batcher(lambda numbers: [1 / number for number in numbers])

    async def ask_twice():
        with pytest.raises(ZeroDivisionError):
            await batcher.ask(0)
        return await batcher.ask(4)

    assert asyncio.run(ask_twice()) == 0.25


def test_questions_from_neighbouring_turns_of_the_loop_share_a_call():
    batcher = Batcher(lambda asked: [len(asked)] * len(asked))

    async def ask_in_turns():
        futures = []
        for number in range(3):
            futures.append(batcher.ask(number))
            await asyncio.sleep(0)
        return await asyncio.gather(*futures)

    assert asyncio.run(ask_in_turns()) == [3, 3, 3]
