"""How often the shopping verdict is right, on generated shops of many sizes and shapes.

    python benchmarks/shopping_calibration.py none      popularity and categories, no taste
    python benchmarks/shopping_calibration.py planted   the same shops, with taste

Shop n is the same in every run, so `--first` and `--shops` can cut a long run into pieces.
"""

import argparse
from collections import Counter

from recpilot.data.generating import generate
from recpilot.decision.shopping import decide
from recpilot.errors import UnsuitableDataError
from recpilot.report.blocks import percent_range
from recpilot.running.runner import Runner
from recpilot.seeds import stream
from recpilot.shop.core import dense_core
from recpilot.stats.verdicts import helps
from recpilot.studies.shopping.scenario import ShoppingSettings
from recpilot.studies.shopping.study import SHOPPERS, run, scenario_of
from recpilot.studies.shopping.trip_times import simulate
from recpilot.studies.study import Context

TASTES = {
    "none": {"taste": 0, "selection": 0},
    "weak": {"taste": 0.3, "selection": 0.75},
    "planted": {"taste": 0.6, "selection": 1.5},
}


def dials(number):
    rng = stream(number, "shop")
    return {
        "users": int(rng.integers(300, 1000)),
        "items": int(rng.integers(150, 400)),
        "density": rng.uniform(0.1, 0.25),
        "categories": int(rng.integers(4, 20)),
        "popularity": rng.uniform(0.5, 1.5),
        "activity": rng.uniform(0, 0.7),
        "implicit": number % 4 == 3,
        "seed": number,
    }


def may_help(ratings, context):
    """Whether the first simulation finds a saving. The checks after it can only withhold."""
    core = dense_core(ratings, fewest_users=SHOPPERS, outsiders=True)
    scenario = scenario_of(core, ShoppingSettings(), (), context.runner.seed)
    saving = simulate(context.runner, "Shopping", [(scenario, ())])[0].saving
    return helps(saving, context.target), saving


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("taste", choices=TASTES)
    parser.add_argument("--shops", type=int, default=100)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument(
        "--helps-only", action="store_true", help="stop a shop once it cannot say helps"
    )
    arguments = parser.parse_args()
    verdicts = Counter()
    for number in range(arguments.first, arguments.first + arguments.shops):
        ratings = generate(**dials(number), **TASTES[arguments.taste])
        context = Context(Runner(seed=number))
        try:
            if arguments.helps_only:
                possible, saving = may_help(ratings, context)
                if not possible:
                    verdicts["not helps"] += 1
                    print(number, "not helps", percent_range(saving), sep="\t", flush=True)
                    continue
            result = decide(run(ratings, context, ShoppingSettings()))
        except UnsuitableDataError:
            verdicts["skipped"] += 1
            continue
        verdicts[result.verdict] += 1
        savings = result.saving, result.filled_saving, result.placebo_saving, result.control_saving
        cells = [percent_range(saving) if saving else "" for saving in savings]
        print(number, result.verdict, *cells, sep="\t", flush=True)
    print(dict(verdicts))


if __name__ == "__main__":
    main()
