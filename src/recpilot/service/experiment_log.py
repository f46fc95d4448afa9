"""A live test's rows as the log that `analyze` takes. The database adds them up first."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection, Integer, cast, func, inspect, literal, select

from recpilot.data.experiment_log import (
    CLICKS,
    ExperimentLog,
    MetricRows,
    funnel_metrics,
)
from recpilot.data.ids import Ids
from recpilot.data.summary import ReadReport
from recpilot.errors import InputError
from recpilot.service import database, schema
from recpilot.service.live_test import ARMS, LiveTest, load_tests
from recpilot.service.loading import load_facts

_STRETCHES = 60  # of time, within which a person's rows are added up
_YEAR = 365 * 86_400
_SERVED, _SHOWN, _CLICKED, _BOUGHT = range(4)


def read_test(source: str, number: int | None, metrics: Sequence[str]) -> ExperimentLog:
    """The latest test, unless one is numbered. The server may be running."""
    with database.reading(source) as connection:
        tests = load_tests(connection) if inspect(connection).has_table(schema.tests.name) else []
        if not tests:
            raise InputError("This database holds no live test. Start one with serve --experiment.")
        if number is not None and not 1 <= number <= len(tests):
            raise InputError(f"--test: give a number from 1 to {len(tests)}.")
        log = load_log(connection, tests[(number or len(tests)) - 1], metrics)
    if not log.size:
        raise InputError("Nobody is in this test yet: it has served no list to a user.")
    return log


def load_log(connection: Connection, test: LiveTest, wanted: Sequence[str] = ()) -> ExperimentLog:
    """Everyone who was served a list, with all that they bought until the test stopped."""
    interleaved = test.design == "interleave"
    queries = _queries(test, interleaved)
    found = [(what, *row) for what, query in queries.items() for row in connection.execute(query)]
    what, persons, arms, times, counts, paid = zip(*found, strict=True) if found else [()] * 6
    ids, people = Ids.number(persons)
    kinds, amounts = np.array(what, int), np.array(counts, float)
    served, shown, clicks, purchases = (amounts * (kinds == kind) for kind in queries)
    revenue = np.nan_to_num(np.array(paid, float))
    before = None
    if interleaved:
        metrics = {CLICKS: MetricRows(clicks), "purchases": MetricRows(purchases)}
    else:
        sent = select(schema.responses.c.test).filter_by(test=test.number, kind="impression")
        seen = served if connection.scalar(sent.limit(1)) is None else shown
        metrics = funnel_metrics(seen, clicks, purchases, revenue)
        earlier = dict(connection.execute(_earlier(test)).all())
        before = np.array([earlier.get(person, 0) for person in ids], float)
    if unknown := [name for name in wanted if name not in metrics]:
        raise InputError(f"--metric: this test has {', '.join(metrics)}, and no {unknown[0]!r}.")
    filled = [name for name, metric in metrics.items() if metric.amounts.any()]
    names = list(wanted) or [test.metric, *filled]
    return ExperimentLog(
        ARMS,
        people,
        np.array(arms, np.int8),
        {name: metrics[name] for name in names},
        names[0],
        before if before is not None and before.any() else None,
        np.array(times, float),
        interleaved,
        of_events=True,
        stopped=bool(test.serving),
        account=ReadReport(
            source=f"live test {test.number}, which "
            + ("has stopped" if test.serving else "is running"),
            generated=load_facts(connection)["generated"],
        ),
    )


def _queries(test: LiveTest, interleaved: bool) -> dict[int, Any]:
    """Each gives a person, an arm, a time, a count and a revenue."""
    end = test.stopped_at or time.time()
    stretch = max(end - test.started_at, 1e-3) / _STRETCHES
    lists, responses, events = schema.lists.c, schema.responses.c, schema.events.c

    def summed(person: Any, arm: Any, at: Any, *where: Any, paid: Any = None) -> Any:
        total = literal(0.0) if paid is None else func.sum(paid)
        return (
            select(person, arm, func.min(at), func.count(), total)
            .where(at <= end, *where)
            .group_by(person, arm, cast((at - test.started_at) / stretch, Integer))
        )

    def responded(kind: str) -> Any:
        ours = responses.test == test.number, responses.kind == kind
        return summed(responses.person, responses.arm, responses.at, *ours)

    entered = (
        select(lists.person, func.max(lists.arm).label("arm"), func.min(lists.at).label("at"))
        .filter_by(test=test.number)
        .group_by(lists.person)
        .subquery()
    )
    # A list that was clicked on was shown, even if its impression got lost.
    shown = (
        select(responses.person, func.max(responses.arm), func.min(responses.at))
        .filter_by(test=test.number)
        .group_by(responses.list_id, responses.person)
        .subquery()
    )
    # Counting only what was bought from a list would reward lists for taking sales from elsewhere.
    bought = summed(
        events.person,
        entered.c.arm,
        events.at,
        events.person == entered.c.person,
        events.at >= entered.c.at - 1,  # an application may round its times down
        events.kind == "purchase",
        events.origin == "api",
        paid=events.price * func.coalesce(events.quantity, 1),
    )
    return {
        _SERVED: summed(lists.person, lists.arm, lists.at, lists.test == test.number),
        _SHOWN: summed(*shown.c),
        _CLICKED: responded("click"),
        _BOUGHT: responded("purchase") if interleaved else bought,
    }


def _earlier(test: LiveTest) -> Any:
    """Each person's spend in the year before, where a line with no price counts as 1."""
    events = schema.events.c
    paid = func.coalesce(events.price * func.coalesce(events.quantity, 1), 1)
    tested = select(schema.lists.c.person).filter_by(test=test.number)
    return (
        select(events.person, func.sum(paid))
        .where(events.person.in_(tested), events.kind.in_(("purchase", "unstated")))
        .where(events.at.between(test.started_at - _YEAR, test.started_at - 1))
        .group_by(events.person)
    )
