"""Times a peer on a file, to its IDs and one matrix. usage: readers.py {polars,scipy,h5py} FILE"""

import json
import sys
import time

import h5py
import polars as pl
import scipy.io
from scipy import sparse


def by_polars(file):
    if file.endswith(".parquet"):
        frame = pl.read_parquet(file)
    elif "commas" in file:
        frame = pl.read_csv(file, separator=";", decimal_comma=True)
    else:
        frame = pl.read_csv(file, separator="\t")
    return frame.drop("id").to_numpy()


def by_scipy(file):
    is_npz = file.endswith(".npz")
    return (sparse.load_npz(file) if is_npz else scipy.io.mmread(file, spmatrix=False)).tocsr()


def by_h5py(file):
    with h5py.File(file) as h5:
        if "X" in h5:
            return [h5[path][:] for path in ("X", "obs/_index", "var/_index")]
        data, indices, pointers, shape, *ids = (
            h5["matrix"][path][:]
            for path in ("data", "indices", "indptr", "shape", "features/id", "barcodes")
        )
        return sparse.csc_matrix((data, indices, pointers), shape).tocsr(), ids


began = time.perf_counter()
matrix = {"polars": by_polars, "scipy": by_scipy, "h5py": by_h5py}[sys.argv[1]](sys.argv[2])
print(json.dumps({"seconds": time.perf_counter() - began}))
