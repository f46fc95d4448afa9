import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest
import tea_tasting as tt

import recpilot as rp
from recpilot.experiments.estimates import paired_contrast, tail


def generated(seed, size=3000):
    rng = np.random.default_rng(seed)
    arm, keen = rng.integers(2, size=size), rng.lognormal(0, 1, size)
    shown = 1 + rng.poisson(8 * keen)
    return pa.table(
        {
            "user": np.arange(size),
            "arm": arm,
            "paid": keen * rng.exponential(30 + 3 * arm) * (rng.random(size) < 0.6),
            "earlier": keen * rng.exponential(20, size),
            "shown": shown,
            "taken": rng.binomial(shown, rng.beta(1 + 0.1 * arm, 9)),
        }
    )


def assert_same(effect, theirs):
    ours = [effect.control_mean, effect.arm_mean, effect.p_value]
    ours += [*dict(effect.difference).values(), *dict(effect.lift).values()]
    ends = ("", "_ci_lower", "_ci_upper")
    keys = ["control", "treatment", "pvalue"]
    keys += [name + end for name in ("effect_size", "rel_effect_size") for end in ends]
    assert ours == pytest.approx([getattr(theirs, key) for key in keys], rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize(
    ("metric", "before", "oracle"),
    [
        ("paid", None, tt.Mean("paid")),
        ("paid", "earlier", tt.Mean("paid", "earlier")),
        ("taken/shown", None, tt.RatioOfMeans("taken", "shown")),
        ("taken/shown", "earlier", tt.RatioOfMeans("taken", "shown", "earlier")),
    ],
)
def test_means_ratios_and_cuped_equal_tea_tastings(seed, metric, before, oracle):
    table = generated(seed, size=3000 if seed else 40)
    [effect] = rp.analyze(table, metrics=[metric], before_column=before).experiment.effects
    assert_same(effect, oracle.analyze(table, 0, 1, "arm"))


def test_cookie_cats_equals_tea_tasting(real_data):
    path = real_data("ab-tests/cookie-cats.csv.gz")
    types = pyarrow.csv.read_csv(path)
    table = pa.table({n: types[n].cast(pa.float64()) for n in types.column_names[2:]})
    table = table.append_column("version", types["version"])
    found = rp.analyze(path).experiment
    for effect in found.effects:
        assert_same(effect, tt.Mean(effect.metric).analyze(table, "gate_30", "gate_40", "version"))
    assert [effect.harms for effect in found.effects] == [False, False, True]
    ratio = tt.SampleRatio(method="norm", correction=False)
    theirs = ratio.analyze(table, "gate_30", "gate_40", "version")
    assert found.sample_ratio_p == pytest.approx(theirs.pvalue, rel=1e-9)
    assert found.decision == "no_metric"

    covariate = {"metrics": ["retention_7"], "before_column": "retention_1"}
    [effect] = rp.analyze(path, **covariate).experiment.effects
    oracle = tt.Mean("retention_7", "retention_1")
    assert_same(effect, oracle.analyze(table, "gate_30", "gate_40", "version"))


def test_the_sequential_boundary_survives_a_look_after_every_ten_people():
    from scipy.special import ndtri

    people = np.arange(10, 20_001, 10)
    walks = np.random.default_rng(0).standard_normal((1000, len(people))).cumsum(axis=1)
    z = np.abs(walks) / np.sqrt(people / 10)
    boundary = -ndtri([tail(0.05, count) for count in people])
    assert 0.02 < (z > boundary).any(axis=1).mean() < 0.06
    assert (z > -ndtri(tail(0.05))).any(axis=1).mean() > 0.4


def test_the_paired_lift_is_covered_though_people_differ_widely():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(400):
        keen = rng.gamma(0.3, 3, 500)
        lift = paired_contrast(rng.poisson(keen), rng.poisson(1.2 * keen)).lift(0.025)
        covered += lift.low < 0.2 < lift.high
    assert 0.92 < covered / 400 < 0.98
