"""Rank tests. Every p-value is two-sided."""

from typing import TypeAlias

import numpy as np

from recpilot.arrays import Floats
from recpilot.frozen import Frozen

Line: TypeAlias = tuple[Floats, Floats]  # rising x, and y

SIGNIFICANCE = 0.05
# With fewer pairs, a signed-rank test cannot reach that level.
FEWEST_PAIRS = 6
# Values that differ only by rounding are tied.
_DIGITS = 10
_MOST_EXACT = 200  # pairs; with more, the normal curve is near enough


class RankTest(Frozen):
    """A test of one sample against another. `z` is positive where the first ranks higher."""

    difference: float  # of the means, first − second
    z: float
    p: float
    count: int  # pairs, or values in both samples

    @property
    def higher(self) -> bool:
        return self.p < SIGNIFICANCE and self.z > 0


class Trend(Frozen):
    """A curve's least-squares line against its mean. `z` is negative where the line is nearer."""

    slope: float
    z: float
    p: float
    points: int

    @property
    def rises(self) -> bool:
        return self.p < SIGNIFICANCE and self.z < 0 and self.slope > 0


class Concordance(Frozen):
    """How far blocks agree on the order of treatments: Kendall's W, with Friedman's p-value."""

    w: float
    p: float
    mean_ranks: list[float]  # one a treatment; 1 is the lowest value


def signed_rank(first: Floats, second: Floats) -> RankTest:
    """Wilcoxon's signed-rank test. Equal pairs are dropped, and have no say in the method."""
    from scipy import stats

    gaps = np.round(first - second, _DIGITS)
    unequal = gaps[gaps != 0]
    z, p = 0.0, 1.0
    if len(unequal):
        z = stats.wilcoxon(unequal, alternative="greater", method="asymptotic").zstatistic
        p = 2 * stats.norm.sf(abs(z))
    if 0 < len(unequal) <= _MOST_EXACT:
        # scipy's exact method knows no ties, and its permutation test is very slow.
        ranks = (2 * stats.rankdata(np.abs(unequal))).astype(int)  # doubled, so tied ones are whole
        chances = np.zeros(ranks.sum() + 1)
        chances[0] = 1
        for rank in ranks:
            chances = (chances + np.roll(chances, rank)) / 2
        p = min(1, 2 * chances[: min(ranks[unequal > 0].sum(), ranks[unequal < 0].sum()) + 1].sum())
    return RankTest(difference=float(gaps.mean()), z=z, p=p, count=len(gaps))


def rank_sum(first: Floats, second: Floats) -> RankTest:
    """The Mann–Whitney test, for independent samples."""
    from scipy import stats

    first, second = first.round(_DIGITS), second.round(_DIGITS)
    z, p = 0.0, 1.0
    if np.ptp(np.concatenate([first, second])) > 0:
        u, p = stats.mannwhitneyu(first, second, method="asymptotic")
        z = np.sign(u - len(first) * len(second) / 2) * stats.norm.isf(max(p, 1e-300) / 2)
    difference = float(first.mean() - second.mean())
    return RankTest(difference=difference, z=z, p=p, count=len(first) + len(second))


def trend(x: Floats, y: Floats) -> Trend | None:
    """Im's test of a rise (section V.2), or None where there are too few points for it."""
    if len(x) < FEWEST_PAIRS:
        return None
    x, y = x - x.mean(), y - y.mean()
    slope = float(x @ y / (x @ x))
    test = signed_rank(np.abs(y - slope * x), np.abs(y))
    return Trend(slope=slope, z=test.z, p=test.p, points=len(x))


def trend_of_gap(first: Line, second: Line) -> Trend | None:
    """`trend` of the first curve minus the second, over the range that they share.

    The curve with more points there is read off at the other's, so that no point is made up of
    the same two measurements as many others.
    """
    low, high = max(first[0][0], second[0][0]), min(first[0][-1], second[0][-1])
    x = min((x[(low <= x) & (x <= high)] for x, _ in (first, second)), key=len)
    return trend(x, np.interp(x, *first) - np.interp(x, *second))


def normality(values: Floats) -> float:
    """The p-value of Shapiro and Wilk's test. Equal values are not normal."""
    from scipy import stats

    return float(stats.shapiro(values).pvalue) if np.ptp(values.round(_DIGITS)) else 0.0


def concordance(table: Floats) -> Concordance:
    """Kendall's W, corrected for ties. `table` has a row a block and a column a treatment."""
    from scipy import stats

    table = table.round(_DIGITS)
    blocks, treatments = table.shape
    chi_squared, p = 0.0, 1.0
    if np.ptp(table, axis=1).any():
        chi_squared, p = stats.friedmanchisquare(*table.T)
    return Concordance(
        w=chi_squared / (blocks * (treatments - 1)),
        p=p,
        mean_ranks=stats.rankdata(table, axis=1).mean(axis=0).tolist(),
    )
