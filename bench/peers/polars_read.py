"""Times Polars on a table, to its IDs and one matrix. usage: polars_read.py FILE"""

import json
import sys
import time

import polars as pl

began = time.perf_counter()
frame = pl.read_csv(sys.argv[1], separator="\t")
matrix = frame.drop("id").to_numpy()
print(json.dumps({"seconds": time.perf_counter() - began}))
