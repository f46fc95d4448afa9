"""How often Im's protocol supports each hypothesis on generated worlds with a known answer.

python benchmarks/paper_worlds.py [--worlds 20] [CASE ...]
"""

import argparse

import numpy as np

from recpilot import generate
from recpilot.papers.im.settings import ImSettings
from recpilot.papers.im.study import run
from recpilot.running.runner import Runner
from recpilot.studies.study import Context

# Users, ratings a user in each mode, items, and further dials.
TWO = {"modes": 2, "mode_effect": 1}
CASES = {
    "movies": (168, 15, 490, TWO),
    "papers": (259, 7, 2000, TWO),
    "independent": (300, 30, 150, TWO),
    "same": (300, 30, 150, {"modes": 2}),
    "strong": (300, 30, 150, {"taste": 0.8}),
    "none": (300, 30, 150, {"taste": 0}),
}
HYPOTHESES = ("H1", "H3a", "H3b", "H4")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--worlds", type=int, default=20)
    arguments = parser.parse_args()
    print("case", *HYPOTHESES, "rank gain", "fallback", sep="\t")
    for case in arguments.cases:
        users, rated, items, more = CASES[case]
        dials = {"users": users, "items": items, "density": rated / items, "scale": (0, 6)}
        results = [
            run(
                generate(**dials, **more, seed=seed),
                Context(Runner(seed)),
                ImSettings(pilots=False),
            )
            for seed in range(arguments.worlds)
        ]
        counts = [sum(r.hypotheses[h].result == "supported" for r in results) for h in HYPOTHESES]
        ends = [curve.points[-1] for result in results for curve in result.curves]
        gain, fallback = np.mean([(end.rank_gain.estimate, end.fallback) for end in ends], axis=0)
        shares = [f"{count}/{len(results)}" for count in counts]
        print(case, *shares, f"{gain:.3f}", f"{fallback:.0%}", sep="\t", flush=True)


if __name__ == "__main__":
    main()
