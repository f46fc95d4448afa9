"""Im's simulation (section IV.4): the errors of CF and of the item average under a condition."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.evaluation.rank_error import rank_errors
from recpilot.papers.im.draws import Condition, Panel, draw
from recpilot.papers.im.holdout import predict
from recpilot.papers.im.result import Accuracy
from recpilot.papers.im.settings import ImSettings
from recpilot.running.runner import Key, Outcome, Runner
from recpilot.seeds import stream


class Errors(NamedTuple):
    """Each has three axes: draws of users, draws of items and group sizes."""

    mad: Floats
    mad_gain: Floats
    rank_gain: Floats
    fallback: Floats

    def accuracy(self, sizes: slice = slice(None)) -> Accuracy:
        """Averaged over the draws of items and over these group sizes."""
        return Accuracy.of_draws(*(part[..., sizes].mean(axis=(1, 2)) for part in self))


@dataclass(frozen=True)
class Design:
    panel: Panel
    settings: ImSettings
    group_sizes: Ints
    seed: int
    stage: str


@dataclass(frozen=True)
class Simulation:
    panel: Panel
    settings: ImSettings
    runner: Runner

    def run(
        self, stage: str, conditions: Sequence[Condition], group_sizes: Sequence[int] = ()
    ) -> list[Errors]:
        """One `Errors` a condition. Without `group_sizes`, their axis holds the paper's average."""
        design = Design(
            self.panel, self.settings, np.array(group_sizes, int), self.runner.seed, stage
        )
        repeats = range(self.settings.user_draws)
        keys = [(*condition, repeat) for condition in conditions for repeat in repeats]
        outcomes = self.runner.run(stage, trial, design, keys)
        errors = np.array([outcome["errors"] for outcome in outcomes])
        return [Errors(*part.swapaxes(0, 1)) for part in np.split(errors, len(conditions))]


def trial(design: Design, key: Key, _: np.random.Generator) -> Outcome:
    """One draw of users."""
    settings, condition = design.settings, Condition(*key[:-1])
    smallest, largest = settings.group_sizes
    sizes = design.group_sizes if len(design.group_sizes) else np.arange(smallest, largest + 1)
    # The stream knows nothing of modes, so that comparisons between them are paired.
    rng = stream(design.seed, design.stage, "draws", condition.users, key[-1])
    holdout = predict(design.panel, draw(design.panel, condition, settings, rng), sizes)

    estimates = np.vstack([holdout.average, holdout.predicted.T])
    starts = np.arange(0, estimates.size + 1, settings.hidden)
    ranks = rank_errors(starts, np.tile(holdout.actual, len(estimates)), estimates.ravel())
    rank, mad, fallback = (
        cells.reshape(-1, settings.item_draws, cells.shape[1] // settings.item_draws).mean(axis=2).T
        for cells in (
            ranks.reshape(len(estimates), -1),
            np.abs(estimates - holdout.actual),
            holdout.fell_back.T,
        )
    )
    errors = np.array([mad[:, 1:], mad[:, :1] - mad[:, 1:], rank[:, :1] - rank[:, 1:], fallback])
    return {"errors": errors if len(design.group_sizes) else errors.mean(axis=2, keepdims=True)}
