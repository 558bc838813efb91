"""Writes one synthetic table of beta-like values, or of counts in a sparse format.

usage: make_tables.py KIND DIR
KIND: plain, small, gzip, wide, transposed, comma, digits, parquet, h5ad, market, npz or tenx
"""

import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import polars as pl
from scipy import sparse

kind, out = sys.argv[1], Path(sys.argv[2]) / "table.txt"
rng = np.random.default_rng(1)


def write(rows, columns, row_id="cg{:08d}", column_id="GSM{:07d}", digits=6, **options):
    """Trailing zeros are left out, as R and pandas do."""
    values = rng.beta(0.5, 0.5, (rows, columns))
    frame = pl.from_numpy(values.round(digits), [column_id.format(j) for j in range(columns)])
    frame.insert_column(0, pl.Series("id", [row_id.format(i) for i in range(rows)]))
    if kind == "parquet":
        frame.write_parquet(out.with_suffix(".parquet"))
    else:
        frame.write_csv(out, **{"separator": "\t", **options})


def write_counts(genes=33_538, cells=25_000):
    places = np.unique(rng.integers(0, genes * cells, 42_000_000))
    i, j, x = places % genes, places // genes, rng.geometric(0.4, len(places)).astype("i4")
    counts = sparse.csc_matrix((x, (i, j)), (genes, cells))
    if kind == "npz":
        sparse.save_npz(out.with_suffix(".npz"), counts)
    elif kind == "tenx":
        with h5py.File(out.with_suffix(".h5"), "w") as file:
            for name in "data", "indices", "indptr":
                values = getattr(counts, name)
                file.create_dataset(f"matrix/{name}", data=values, compression=4, shuffle=True)
            file["matrix/shape"] = counts.shape
            file["matrix/features/id"] = [f"ENSG{g:011d}".encode() for g in range(genes)]
            file["matrix/barcodes"] = [f"CELL{c:06d}-1".encode() for c in range(cells)]
    else:
        with out.open("wb") as file:
            banner = "%%MatrixMarket matrix coordinate integer general"
            file.write(f"{banner}\n{genes} {cells} {len(places)}\n".encode())
            file.flush()
            entries = pl.DataFrame({"i": i + 1, "j": j + 1, "x": x})
            entries.write_csv(file, separator=" ", include_header=False)


if kind in ("plain", "gzip", "parquet"):
    write(447_259, 152)
elif kind == "small":
    write(10_062, 152)
elif kind == "wide":
    write(3400, 20_000)
elif kind == "transposed":
    write(152, 447_259, "GSM{:07d}", "cg{:08d}")
elif kind == "comma":
    write(447_259, 152, separator=";", decimal_comma=True)
elif kind == "digits":
    write(200_000, 152, digits=20)
elif kind == "h5ad":
    with h5py.File(out.with_suffix(".h5ad"), "w") as file:
        file.create_dataset("X", data=rng.beta(0.5, 0.5, (152, 447_259)).astype("f4"), compression=1)
        for axis, name, count in ("obs", "GSM{:07d}", 152), ("var", "cg{:08d}", 447_259):
            file[f"{axis}/_index"] = [name.format(i) for i in range(count)]
            file[axis].attrs["_index"] = "_index"
else:
    write_counts()
if kind == "gzip":
    subprocess.run(["gzip", out], check=True)
