"""Each study on one thread and on two, in a warm process, on generated ratings.

python benchmarks/threads.py [SHAPE ...]
"""

import sys

from scaling import SHAPES, SKEW

import recpilot as rp

REPEATS = 3


def seconds(ratings, study, jobs):
    return rp.assess(ratings, studies=[study], jobs=jobs).run.seconds[study]


if __name__ == "__main__":
    rp.assess(rp.generate(**SHAPES["100k"], **SKEW))
    for shape in sys.argv[1:] or ["100k", "1m"]:
        ratings = rp.generate(**SHAPES[shape], **SKEW)
        for study in ("accuracy", "shopping"):
            runs = [[seconds(ratings, study, jobs) for jobs in (1, 2)] for _ in range(REPEATS)]
            one, two = map(min, zip(*runs, strict=True))
            print(f"{shape} {study}: {one:.2f} s and {two:.2f} s, {one / two:.2f}×", flush=True)
