"""Generated ratings with a planted answer."""

from typing import Any

import numpy as np
from pydantic import Field

from recpilot.arrays import Floats, Ints
from recpilot.data.building import assemble
from recpilot.data.catalog import Catalog
from recpilot.data.ids import Ids
from recpilot.data.ratings import Ratings
from recpilot.data.summary import ReadReport
from recpilot.frozen import Frozen
from recpilot.seeds import stream

_CELLS_AT_ONCE = 2_000_000
_YEAR = 365 * 86_400.0


class World(Frozen):
    """The dials of a generated shop.

    A rating is centre + user offset + user spread × (item offset + taste + noise), rounded to the
    scale. Taste and noise together have variance 1, in units of a fifth of the scale.
    """

    users: int = Field(600, ge=1)
    items: int = Field(300, ge=1)
    density: float = Field(0.15, gt=0, le=1, description="Share of the items that a user rates")
    taste: float = Field(0.3, ge=0, le=1, description="Share of taste in taste + noise")
    dimensions: int = Field(4, ge=1, description="Independent directions of taste")
    selection: float = Field(0, ge=0, description="How strongly taste decides what gets rated")
    categories: int = Field(8, ge=0)
    modes: int = Field(1, ge=1, description="A user rates each of their items in every mode")
    mode_effect: float = Field(0, ge=0, le=1, description="Share of taste that is a mode's own")
    mode_shift: float = Field(0, description="How much lower each further mode's mean is")
    popularity: float = Field(1, ge=0, description="Spread of the items' log popularity")
    activity: float = Field(0, ge=0, description="Spread of the log of the users' counts")
    spread: float = Field(0, ge=0, description="Spread of the log of the users' spreads")
    center: float = Field(0.6, description="Typical rating: 0 is the scale's bottom, 1 its top")
    scale: tuple[int, int] = (1, 5)
    implicit: bool = Field(False, description="Clicks only. Their taste comes from `selection`")
    timed: bool = False
    seed: int = Field(0, ge=0)


def generate(**dials: Any) -> Ratings:
    """Generated ratings with a catalogue. The keywords are the fields of `World`."""
    world = World(**dials)
    rng = stream(world.seed, "world")
    traits = rng.standard_normal((world.items, world.dimensions)) / np.sqrt(world.dimensions)
    tastes = rng.standard_normal((world.users, world.dimensions))
    users, items = _who_rates_what(world, tastes, traits, rng)
    values = _ratings(world, users, items, np.einsum("ij,ij->i", tastes[users], traits[items]), rng)
    names = ["scanning", "problemistic", *(f"mode {n}" for n in range(3, world.modes + 1))]
    mode_ids, modes = Ids.number(names[: world.modes])
    item_ids = numbered_ids("item", world.items)
    return assemble(
        (numbered_ids("user", world.users), np.tile(users, world.modes)),
        (item_ids, np.tile(items, world.modes)),
        None if world.implicit else values,
        (mode_ids, np.repeat(modes, len(users))) if world.modes > 1 else None,
        np.floor(50 * _YEAR + _YEAR * rng.random(len(values))) if world.timed else None,
        scale=None if world.implicit else world.scale,
        catalog=_catalog(world, item_ids, rng),
        account=ReadReport(source="generated data", generated=True),
    )


def numbered_ids(noun: str, count: int) -> Ids:
    return Ids(tuple(f"{noun}{number:0{len(str(count))}}" for number in range(count)))


def _who_rates_what(
    world: World, tastes: Floats, traits: Floats, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    activity = rng.lognormal(-(world.activity**2) / 2, world.activity, world.users)
    counts = np.clip(np.rint(world.density * world.items * activity), 1, world.items).astype(int)
    obscurity = rng.lognormal(0, world.popularity, world.items).astype(np.float32)
    chosen = []
    step = max(1, _CELLS_AT_ONCE // world.items)
    for first in range(0, world.users, step):
        block = slice(first, first + step)
        # The first to arrive in a race of exponentials are a weighted sample without replacement.
        arrival = rng.standard_exponential((len(counts[block]), world.items), np.float32)
        arrival *= obscurity
        if world.selection:
            arrival *= np.exp(-world.selection * tastes[block] @ traits.T)
        for row, count in zip(arrival, counts[block], strict=True):
            chosen.append(np.sort(np.argpartition(row, count - 1)[:count]).astype(np.int32))
    return np.repeat(np.arange(world.users, dtype=np.int32), counts), np.concatenate(chosen)


def _ratings(
    world: World, users: Ints, items: Ints, shared: Floats, rng: np.random.Generator
) -> Floats:
    generosity = rng.normal(0, 0.45, world.users)[users]
    quality = rng.normal(0, 0.5, world.items)[items]
    spread = rng.lognormal(-(world.spread**2) / 2, world.spread, world.users)[users]
    low, high = world.scale
    parts = []
    for mode in range(world.modes):
        taste = np.sqrt(1 - world.mode_effect) * shared
        if world.mode_effect:
            own = random_taste(users, items, world.dimensions, rng)
            taste += np.sqrt(world.mode_effect) * own
        noise = rng.standard_normal(len(users))
        opinion = quality + np.sqrt(world.taste) * taste + np.sqrt(1 - world.taste) * noise
        place = world.center + (generosity + spread * opinion - mode * world.mode_shift) / 5
        parts.append(np.clip(np.rint(low + (high - low) * place), low, high) + 0.0)
    return np.concatenate(parts)


def random_taste(users: Ints, items: Ints, dimensions: int, rng: np.random.Generator) -> Floats:
    """For each (user, item), a personal liking of mean 0 and variance 1 that CF can learn."""
    taste = np.zeros(len(users))
    for _ in range(dimensions):
        of_user = rng.standard_normal(users.max() + 1)
        taste += of_user[users] * rng.standard_normal(items.max() + 1)[items]
    return taste / float(np.sqrt(dimensions))


def _catalog(world: World, item_ids: Ids, rng: np.random.Generator) -> Catalog:
    """Each item is in one or two categories, which say nothing of taste."""
    picks = rng.integers(0, max(world.categories, 1), (world.items, 2))
    counts = rng.integers(1, 3, world.items) * (world.categories > 0)
    return Catalog.from_rows(
        (item, f"Generated item {n + 1}", "", [f"Category {c + 1}" for c in picks[n, : counts[n]]])
        for n, item in enumerate(item_ids)
    )
