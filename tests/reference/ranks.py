import numpy as np
from scipy.stats import rankdata


def rank_error(actual, predicted):
    return np.abs(rankdata(np.round(actual, 9)) - rankdata(np.round(predicted, 9))).mean()
