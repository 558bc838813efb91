"""Times TensorLy's PARAFAC at its defaults, from as many random starts as tensomics takes.

usage: tensorly_parafac.py OPTIONS BLOCK.npy..., with tensomics' options in JSON
Prints one JSON line. "seconds" covers computing only.
"""

import json
import sys
import time

import numpy as np
from tensorly.decomposition import parafac

options = json.loads(sys.argv[1])
tensor = np.stack([np.load(file).T for file in sys.argv[2:]])

began = time.perf_counter()
tensor -= tensor.mean(axis=1, keepdims=True)
error = min(
    parafac(tensor, options["components"], init="random", random_state=s, return_errors=True)[1][-1]
    for s in range(options["starts"])
)
print(json.dumps({"seconds": time.perf_counter() - began, "objective": 1 - error**2}))
