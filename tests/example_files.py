"""Generated ratings.csv and items.csv, for tests that go through files."""

import recpilot as rp
from recpilot.data.exporting import csv_text


def write_example(folder, **dials):
    world = {"users": 150, "items": 60, "density": 0.4, "taste": 0.5, "modes": 2, "selection": 0.5}
    ratings = rp.generate(**world | dials)
    rows = zip(
        (ratings.user_ids[n] for n in ratings.users),
        (ratings.item_ids[n] for n in ratings.items),
        ratings.values.tolist(),
        (ratings.mode_ids[n] for n in ratings.modes),
        strict=True,
    )
    catalog = ratings.catalog
    items = zip(catalog.ids, catalog.titles, map("|".join, catalog.categories), strict=True)
    (folder / "ratings.csv").write_text(
        csv_text(["user", "item", "rating", "mode"], rows), newline=""
    )
    (folder / "items.csv").write_text(csv_text(["item", "title", "categories"], items), newline="")
