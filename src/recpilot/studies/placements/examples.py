"""Lists to judge by eye: for well-known items and made-up histories, with CF and without."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from recpilot.data.events import Events, Kind
from recpilot.data.ratings import Ratings
from recpilot.frozen import Frozen
from recpilot.recommenders.placement_model import (
    Interaction,
    ListRequest,
    PlacementModel,
    fit_systems,
)
from recpilot.recommenders.protocol import Recommender
from recpilot.recommenders.signals import Placement
from recpilot.recommenders.system import System

_ITEMS, _HISTORIES, _HISTORY_LENGTH, _LIST_LENGTH = 3, 2, 3, 5
_WELL_KNOWN = 60  # items, among which the examples are chosen
_FEWEST_PEOPLE = 10  # the neighbours of a rarer item would tell what a few people chose


class Titled(Frozen):
    item: str
    title: str


class Example(Frozen):
    """The lists for someone who has only the `given` items, without those."""

    given: list[Titled]
    with_cf: list[Titled]
    without_cf: list[Titled]


def examples_of(
    systems: Mapping[Placement, tuple[System, System]], events: Events, own: Sequence[Recommender]
) -> dict[Placement, list[Example]]:
    """For each placement's systems with CF and without, fitted on the whole log."""
    flat = {(name, n): system for name, pair in systems.items() for n, system in enumerate(pair)}
    if not flat:
        return {}
    models = fit_systems(flat, events, own)
    histories = list(_histories(next(iter(models.values())).chosen_by_people()))
    return {name: _examples(models[name, 0], models[name, 1], histories) for name in systems}


def _examples(
    with_cf: PlacementModel, without_cf: PlacementModel, histories: list[list[int]]
) -> list[Example]:
    labels, system = with_cf.item_ids.labels, with_cf.system

    def titled(items: Sequence[int]) -> list[Titled]:
        return [Titled(item=labels[item], title=with_cf.titles[item]) for item in items]

    def request(items: list[str]) -> ListRequest:
        if system.placement != "home":
            return ListRequest(items=items, exclude=items)
        later = [Interaction(item, Kind(system.chosen), 0) for item in items]
        return ListRequest(later=later, exclude=items)

    if not histories:
        return []
    requests = [request([labels[item] for item in history]) for history in histories]
    ours, rival = (model.lists(requests, _LIST_LENGTH) for model in (with_cf, without_cf))
    return [
        Example(
            given=titled(history),
            with_cf=titled(ours.row(row)[0].tolist()),
            without_cf=titled(rival.row(row)[0].tolist()),
        )
        for row, history in enumerate(histories)
    ]


def _histories(clicks: Ratings) -> Iterator[list[int]]:
    """Popular items that differ from each other: first alone, then each with others like it."""
    counts = clicks.by_item.lengths
    known = np.argsort(-counts, kind="stable")[:_WELL_KNOWN]
    known = known[counts[known] >= _FEWEST_PEOPLE]
    columns: Any = clicks.to_sparse()[:, known]
    alike = (columns.T @ columns).toarray() / np.sqrt(np.outer(counts[known], counts[known]))
    alone = clicks.by_user.lengths == _HISTORY_LENGTH
    seeds: list[int] = []
    for place in range(min(_ITEMS + _HISTORIES, len(known))):
        seeds.append(int(alike[seeds].max(axis=0).argmin()) if seeds else 0)
        chosen = np.argsort(-alike[seeds[-1]], kind="stable")[:_HISTORY_LENGTH]
        if place < _ITEMS:
            yield [int(known[seeds[-1]])]
        elif not (columns[alone][:, chosen].sum(axis=1) == _HISTORY_LENGTH).any():  # a real one
            yield known[chosen].tolist()
