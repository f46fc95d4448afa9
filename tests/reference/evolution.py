import numpy as np


def offspring(parents, steps, lots, noise, bounds):
    search = np.arange(len(parents))[:, None]
    mother, father = (lots // unit % 2**16 * parents.shape[1] // 2**16 for unit in (1, 2**16))
    from_mother = lots[..., None] // 2 ** (32 + np.arange(parents.shape[2])) % 2 == 1
    children = np.where(from_mother, parents[search, mother], parents[search, father])
    steps = ((steps[search, mother] + steps[search, father]) / 2 * noise[0]).clip(*bounds)
    return (children + steps[..., None] * np.moveaxis(noise[1:], 0, -1)).clip(0, 1), steps
