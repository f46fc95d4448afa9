"""How much is read. Input past a limit is refused before it is parsed, where the format allows."""

from recpilot.errors import InputError

BYTES = 4_000_000_000  # of a file, and of what it decompresses to
EXPANSION = 500  # times the compressed size; real exports expand 3 to 30 times
FREE_EXPANSION_BYTES = 100_000_000  # below this, any expansion is harmless
ROWS = 200_000_000
COLUMNS = 20_000
CELLS = 1_000_000_000
SHEET_CELLS = 100_000_000  # a workbook's sheet is held as a full rectangle
JSON_CELLS = 20_000_000  # keys × records, or five for each byte of a larger file
CELL_BYTES = 1_000_000
MODES = 200


def check(source: str, amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise InputError(f"{source} is past the limit of {limit:,} {unit}.")


def check_shape(source: str, rows: int, columns: int) -> None:
    check(source, columns, COLUMNS, "columns")
    check(source, rows, ROWS, "rows")
    check(source, rows * columns, CELLS, "cells")


def check_expansion(source: str, packed: int, unpacked: int) -> None:
    check(source, unpacked, BYTES, "bytes once decompressed")
    if unpacked > max(FREE_EXPANSION_BYTES, EXPANSION * packed):
        raise InputError(
            f"{source} is past the limit on compression: it expands more than {EXPANSION} times. "
            "If it is a real export, decompress it first."
        )
