"""How close does the strategy search come to the best of a fine grid, on small generated stores?

python benchmarks/strategy_search.py
"""

import sys
from pathlib import Path

import numpy as np

# The search was developed on lower numbers.
STORES = range(2000, 2200)

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from reference.strategy_grid import shortfall

    gaps = np.array([shortfall(store) for store in STORES])
    print(f"Within 1% on {np.sum(gaps <= 0.01)} of {len(gaps)} stores.")
    print(f"Mean {gaps.mean():+.2%}, worst {gaps.max():+.2%}.")
