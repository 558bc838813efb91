"""Writes one synthetic draw of the simulation of Teschendorff et al. 2018.

usage: make_simulation.py gaussian DIR SIGMA
"""

import sys
from pathlib import Path

import numpy as np

EFFECT = 3
x, z = np.random.default_rng(1).normal(0, float(sys.argv[3]), size=(2, 1000, 100))
x[:50, :20] += EFFECT
z[50:100, :20] -= EFFECT
x[100:150, 20:30] += EFFECT
z[150:200, 30:40] += EFFECT
for name, block in {"type1": x, "type2": z}.items():
    np.save(Path(sys.argv[2]) / f"{name}.npy", block)
