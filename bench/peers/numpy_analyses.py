"""Times an analysis of a saved result in NumPy and SciPy. usage: numpy_analyses.py KIND RESULT"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from scipy.cluster import hierarchy


def drivers(blocks, most=500):
    """The leading features of each column, and how many must go for a kurtosis under 1."""
    found = 0
    for loadings in blocks:
        for x in np.ascontiguousarray(loadings.T):
            size = np.abs(x)
            top = np.argpartition(size, -most)[-most:]
            top = top[np.argsort(-size[top])]
            square = x * x
            sums = np.array([len(x), x.sum(), square.sum(), square @ x, square @ square])
            gone = np.vander(x[top], 5, increasing=True).cumsum(axis=0)
            left = sums - np.vstack([np.zeros(5), gone])
            a1, a2, a3, a4 = left[:, 1:].T / left[:, 0]
            m4 = a4 - 4 * a1 * a3 + 6 * a1**2 * a2 - 3 * a1**4
            is_normal = m4 / (a2 - a1**2) ** 2 - 3 < 1
            found += int(is_normal.argmax()) if is_normal.any() else most
    return found


def ward(scores):
    labels = hierarchy.fcluster(hierarchy.linkage(scores, "ward"), 5, "maxclust")
    return int(np.bincount(labels).max())


if __name__ == "__main__":
    result = Path(sys.argv[2])
    if sys.argv[1] == "drivers":
        analysis, data = drivers, [np.load(file) for file in result.glob("loadings/*.npy")]
    else:
        analysis, data = ward, np.loadtxt(result / "scores.tsv", skiprows=1)[:, 1:]
    began = time.perf_counter()
    found = analysis(data)
    print(json.dumps({"seconds": time.perf_counter() - began, "found": found}))
