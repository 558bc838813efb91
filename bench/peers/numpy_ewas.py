"""The tests of every feature with hidden variables, in well-tuned NumPy/SciPy.

usage: numpy_ewas.py SHEET COVARIATES HIDDEN BLOCK.npy

It is told how many hidden variables there are and, as we do, finds them in 30,000 features.
Prints one JSON line. "seconds" covers reading and computing.
"""

import json
import sys
import time

import numpy as np
from scipy import optimize, special

ROWS = 4096
MOST_FEATURES = 30_000


def fitted(y, design):
    """Each feature's coordinate on the design's last direction, and its residual squares."""
    basis = np.linalg.qr(design)[0]
    last, squares = np.empty(len(y)), np.empty(len(y))
    for first in range(0, len(y), ROWS):
        chunk = y[first : first + ROWS]
        on = chunk @ basis
        last[first : first + ROWS] = on[:, -1]
        squares[first : first + ROWS] = np.vecdot(chunk, chunk) - np.vecdot(on, on)
    return last, squares


def q_values(t, df):
    p = 2 * special.stdtr(df, -np.abs(t))
    order = np.argsort(p)[::-1]
    q = np.empty(len(p))
    q[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return p, q


def hidden_variables(y, design, count):
    basis = np.linalg.qr(design)[0]
    df = design.shape[0] - design.shape[1]
    on = y @ basis
    residual = y - on @ basis.T
    length = np.sqrt(np.vecdot(residual, residual))
    residual /= length[:, None]
    effects = on[:, -1] / length
    p, q = q_values(effects * np.sqrt(df), df)
    quiet = residual[(q >= 0.05) | (p > np.quantile(p, 0.2))]
    factors = np.linalg.eigh(quiet.T @ quiet)[1][:, -count:]
    loadings = residual @ factors
    precision = np.sqrt((df - count) / (1 - np.vecdot(loadings, loadings)))
    loadings *= precision[:, None]
    effects *= precision
    weights, slopes = np.ones(len(y)), np.zeros(count)
    for _ in range(50):
        weighted = loadings * weights[:, None]
        normal = weighted.T @ loadings - weights.sum() * np.eye(count)
        before, slopes = slopes, np.linalg.solve(normal, weighted.T @ effects)
        if np.abs(slopes - before).max() < 1e-3:
            break
        misfit = effects - loadings @ slopes
        weights = np.maximum(0, 1 - (misfit / (6.946 * np.median(np.abs(misfit)))) ** 2) ** 2
    return factors + np.outer(basis[:, -1], slopes)


def moderated_t(last, squares, df):
    logs = np.log(squares / df) - special.digamma(df / 2) + np.log(df / 2)
    excess = max(logs.var(ddof=1) - special.polygamma(1, df / 2), 1e-9)
    half = optimize.brentq(lambda x: special.polygamma(1, x) - excess, 1e-6, 1e12)
    prior = np.exp(logs.mean() + special.digamma(half) - np.log(half))
    return last / np.sqrt((squares + 2 * half * prior) / (df + 2 * half)), df + 2 * half


def main():
    sheet, covariates, count, block = sys.argv[1:]
    began = time.perf_counter()
    columns = np.loadtxt(sheet, skiprows=1, usecols=range(2, 3 + int(covariates)), ndmin=2)
    y = np.load(block, mmap_mode="r")
    known, exposure = np.c_[np.ones(len(columns)), columns[:, 1:]], columns[:, 0]
    if int(count) > 0:
        part = y[np.linspace(0, len(y) - 1, min(len(y), MOST_FEATURES), dtype=int)]
        known = np.c_[known, hidden_variables(part, np.c_[known, exposure], int(count))]
    df = len(known) - known.shape[1] - 1
    _, q = q_values(*moderated_t(*fitted(y, np.c_[known, exposure]), df))
    seconds = time.perf_counter() - began
    print(json.dumps({"seconds": seconds, "components": int(count), "found": int((q <= 0.05).sum())}))


main()
