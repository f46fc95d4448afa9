"""Which row stays for each key, worked out one row at a time."""

import math


def surviving_rows(keys, times, latest):
    merits = [-math.inf if math.isnan(t) else t if latest else -t for t in times]
    chosen = {}
    for row, key in enumerate(keys):
        if key not in chosen or merits[row] >= merits[chosen[key]]:
            chosen[key] = row
    return [chosen[key] for key in sorted(chosen)]
