"""Prints the best search time of SciPy and scikit-learn, with two workers."""
import sys
import time

import numpy as np
from scipy.spatial import cKDTree
from sklearn.neighbors import NearestNeighbors

path, n, d, k = sys.argv[1], *map(int, sys.argv[2:])
points = np.fromfile(path).reshape(-1, d)
x, query = points[:n], points[n:]


def scipy_search():
    cKDTree(x, balanced_tree=False).query(query, k, workers=2)


def sklearn_search():
    NearestNeighbors(n_neighbors=k, n_jobs=2).fit(x).kneighbors(query)


def seconds(run):
    began = time.perf_counter()
    run()
    return time.perf_counter() - began


print(min(seconds(run) for run in [scipy_search, sklearn_search] * 2))
