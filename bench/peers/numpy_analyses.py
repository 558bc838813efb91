"""Times an analysis of a saved result in NumPy, SciPy or scikit-learn.

usage: numpy_analyses.py {drivers,phenotypes,ward,kmeans} RESULT ANNOTATIONS
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from scipy import stats
from scipy.cluster import hierarchy
from sklearn.cluster import KMeans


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


def kmeans(scores):
    """Until no point moves, as ours. Its starts are its own, so there is nothing to compare."""
    KMeans(5, n_init=20, tol=0, random_state=0).fit(scores)


def phenotypes(scores):
    p_values = []
    for trait in np.loadtxt(Path(sys.argv[3]) / "samples.tsv", str, skiprows=1).T[1:]:
        if trait[0].startswith("g"):
            groups = [scores[trait == level] for level in np.unique(trait)]
            test = stats.mannwhitneyu if len(groups) == 2 else stats.kruskal
            p_values.append(test(*groups).pvalue)
        else:
            p_values.append(stats.pearsonr(scores, trait.astype(float)[:, None]).pvalue)
    return len(stats.false_discovery_control(np.ravel(p_values)))


if __name__ == "__main__":
    kind, result = sys.argv[1], Path(sys.argv[2])
    if kind == "drivers":
        data = [np.load(file) for file in result.glob("loadings/*.npy")]
    else:
        data = np.loadtxt(result / "scores.tsv", str, skiprows=1)[:, 1:].astype(float)
    analysis = {"drivers": drivers, "phenotypes": phenotypes, "ward": ward, "kmeans": kmeans}[kind]
    began = time.perf_counter()
    found = analysis(data)
    print(json.dumps({"seconds": time.perf_counter() - began, "found": found}))
