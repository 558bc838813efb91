"""Writes .npy blocks again, in a form that users also have.

usage: reshape.py {ids,shuffled,missing,fortran} DIR BLOCK...
"""

import os
import sys
from pathlib import Path

import numpy as np

form, folder = sys.argv[1], Path(sys.argv[2])
rng = np.random.default_rng(1)

for t, source in enumerate(sys.argv[3:]):
    x, out = np.load(source), folder / Path(source).name
    rows, columns = np.arange(x.shape[0]), np.arange(x.shape[1])
    if form == "shuffled" and t > 0:
        rows, columns = rng.permutation(rows), rng.permutation(columns)
        np.save(out, x[np.ix_(rows, columns)])
    elif form == "missing":
        x[rng.random(x.shape) < 0.01] = np.nan
        np.save(out, x)
    elif form == "fortran":
        np.save(out, np.asfortranarray(x))
    else:
        os.link(source, out)
    if form in ("ids", "shuffled"):
        out.with_suffix(".features.txt").write_text("".join(f"cg{i:08}\n" for i in rows))
        out.with_suffix(".samples.txt").write_text("".join(f"GSM{j:08}\n" for j in columns))
