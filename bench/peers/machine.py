"""Prints, as JSON, the best rates of OpenBLAS's dgemm and of reading memory, on every core."""

import json
from timeit import repeat

import numpy as np

square, tall = np.random.default_rng(0).normal(size=(3072, 3072)), np.ones((2**17, 1024))
flops = 2 * len(square) ** 3 / min(repeat(lambda: square @ square, number=1, repeat=6))
rate = tall.nbytes / min(repeat(lambda: tall @ tall[0], number=1, repeat=6))
print(json.dumps({"flops": flops, "bytes": rate, "numpy": np.__version__}))
