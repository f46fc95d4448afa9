"""The normal density of one person's ratings in one mode, from scipy."""

import numpy as np
from scipy.stats import multivariate_normal


def normal_evidence(row, means, loadings, noise, generosity):
    rated = ~np.isnan(row)
    if not rated.any():
        return 0.0
    taste = loadings[rated] @ loadings[rated].T
    np.fill_diagonal(taste, np.maximum(noise, taste.diagonal() + noise / 2))
    density = multivariate_normal(means[rated], taste + generosity).logpdf(row[rated])
    return density + rated.sum() * np.log(2 * np.pi) / 2
