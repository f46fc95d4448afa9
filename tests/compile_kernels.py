"""Runs every study on small generated data, which fills numba's cache."""

import recpilot as rp

ONCE = {"draws": 1, "details": False}
stars = rp.generate(users=80, items=40, density=0.5, modes=2, taste=0.7, timed=True)
rp.assess(stars, accuracy=ONCE, modes=ONCE, shopping={"splits": 1})
