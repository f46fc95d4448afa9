"""Does a gain on the ratings that people chose to give hold on items assigned at random?

    python benchmarks/random_ratings.py DATA_FOLDER/coat

In each draw the accuracy study's models are tuned and fitted on self-selected ratings. The same
fits are then scored twice: on the self-selected ratings that were held out, and on the random ones.
"""

import sys
from pathlib import Path

import numpy as np

from recpilot import read_ratings
from recpilot.data.csr import CSR
from recpilot.evaluation.splits import Split
from recpilot.report.blocks import percent_range
from recpilot.seeds import stream
from recpilot.stats.intervals import paired_gains
from recpilot.studies.design import HoldoutDesign, HoldoutSettings


def main(folder):
    chosen, random = (read_ratings(folder / f"{name}.csv") for name in ("self-selected", "random"))
    users = chosen.user_ids.find(random.user_ids)[random.users]
    items = chosen.item_ids.find(random.item_ids)[random.items]
    width = len(chosen.item_ids)
    fresh = ~np.isin(users * width + items, chosen.users * width + chosen.items)
    design = HoldoutDesign.of(chosen, HoldoutSettings(), seed=0)
    fresh &= (items >= 0) & np.isin(users, design.users)
    who = np.searchsorted(design.users, users[fresh])
    test = CSR.gather(who, items[fresh], random.values[fresh], len(design.users))
    print(f"{len(design.users)} users, {fresh.sum():,} random ratings, {design.draws} draws")

    errors = {"self-selected": [], "random": []}
    for draw in range(design.draws):
        found = design.evaluator.evaluate(chosen, design.splitter(draw), stream(0, draw), False)
        train, histories = found.split.train, found.split.histories
        assigned = Split(train, histories, test, 0 * who, np.full(len(who), np.nan))
        for name, split in zip(errors, (found.split, assigned), strict=True):
            made = (found.fitted[place](split) for place in found.winners)
            errors[name].append([design.evaluator.metric.of(one, split) for one in made])
    for name, draws in errors.items():
        baseline, cf = np.mean(draws, axis=0)[..., None]
        gain = paired_gains(baseline, cf, higher_is_better=False).intervals[0]
        print(f"{name}: MAD {baseline.mean():.3f} and {cf.mean():.3f}, gain {percent_range(gain)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
