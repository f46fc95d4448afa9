"""`recpilot recommend`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import recpilot
from recpilot.cli.options import Items, OwnModels, RatingsFile, with_reader_flags
from recpilot.cli.running import load_recommender

if TYPE_CHECKING:
    from recpilot.data.csr import CSR
    from recpilot.recommenders.placement_model import PlacementModel


@with_reader_flags
def recommend(
    ratings: RatingsFile,
    results: Annotated[
        Path, typer.Option("--from", metavar="FILE", help="The results.json of recpilot assess.")
    ],
    reader: dict[str, Any],
    items: Items = None,
    placement: Annotated[
        Literal["home", "product", "cart"] | None,
        typer.Option(help="Default: the first of these that was tested.", show_default=False),
    ] = None,
    n: Annotated[int, typer.Option("-n", min=1, max=1000, help="The length of each list.")] = 10,
    recommender: OwnModels = None,
) -> None:
    """Write the lists of the system that a report advises, as CSV.

    The home page has a list for each user, and the product page and the cart one for each item.
    """
    from recpilot.cli.running import progress_bars
    from recpilot.data.exporting import csv_text
    from recpilot.decision.shipping import advised_system

    result: Any = recpilot.load_results(results)
    advised_system(result, placement)  # fail before the wait, not after it
    own = [load_recommender(name) for name in recommender or ()]
    with progress_bars() as progress:
        progress("Fitting", 0, 1)
        model = result.best_model(recpilot.read_ratings(ratings, items, **reader), placement, own)
        progress("Fitting", 1, 1)
        key, listed = ("user", "item") if model.placement == "home" else ("item", "recommended")
        header, done = [key, "rank", listed, "title", "score"], 0
        progress("Making lists", 0, len(model.keys))
        for lists in model.blocks(n):
            sys.stdout.buffer.write(csv_text(header, _rows(model, lists, done)).encode())
            header, done = [], done + lists.height
            progress("Making lists", done, len(model.keys))


def _rows(model: "PlacementModel", lists: "CSR", first: int) -> Iterator[tuple[object, ...]]:
    keys, labels, titles, starts = (
        model.keys,
        model.item_ids.labels,
        model.titles,
        lists.starts.tolist(),
    )
    cells = zip(
        lists.rows.tolist(), lists.columns.tolist(), lists.values.round(6).tolist(), strict=True
    )
    for cell, (row, item, score) in enumerate(cells):
        yield keys[first + row], cell - starts[row] + 1, labels[item], titles[item], score
