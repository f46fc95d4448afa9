"""Every item's neighbours, by outside id."""

from collections.abc import Iterator, Mapping

from recpilot.data.csr import CSR
from recpilot.data.ids import Ids, as_text


class SimilarItems(Mapping[str, list[tuple[str, float]]]):
    """item -> [(similar item, similarity), ...], best first. `rows` holds the same by number."""

    def __init__(self, ids: Ids, rows: CSR) -> None:
        self.ids = ids
        self.rows = rows

    def __getitem__(self, item: object) -> list[tuple[str, float]]:
        number = self.ids.numbers[as_text(item)]
        cells = slice(self.rows.starts[number], self.rows.starts[number + 1])
        others = (self.ids[other] for other in self.rows.columns[cells].tolist())
        return list(zip(others, self.rows.values[cells].tolist(), strict=True))

    def __iter__(self) -> Iterator[str]:
        return iter(self.ids)

    def __len__(self) -> int:
        return len(self.ids)
