"""Writes the synthetic MCIA inputs that make_inputs.py has no command for, with its models.

usage: make_mcia_inputs.py {filtered,wide,layers} DIR
"""

import sys
from pathlib import Path

import numpy as np
from make_inputs import cells, ewas
from scipy import sparse


def filtered(out):
    """The 2,000 most variable genes of the single-cell input, dense."""
    cells(out)
    rna = sparse.load_npz(out / "rna.npz").tocsr()
    variance = np.ravel(rna.power(2).mean(1)) - np.ravel(rna.mean(1)) ** 2
    np.save(out / "rna.npy", rna[np.sort(np.argsort(variance)[-2000:])].toarray())
    (out / "rna.npz").unlink()


def wide(out):
    """A whole-genome block and a smaller one, over the same sources."""
    ewas(out)
    np.save(out / "type2.npy", np.load(out / "type2.npy")[:20000])


def layers(out):
    """Four blocks with the sizes of a TCGA cohort's mRNA, copy number, miRNA and proteins."""
    sizes = 20531, 24776, 1046, 187
    ewas(out, len(sizes), 517, max(sizes))
    for t, size in enumerate(sizes):
        np.save(out / f"type{t + 1}.npy", np.load(out / f"type{t + 1}.npy")[:size])


if __name__ == "__main__":
    folder = Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    {"filtered": filtered, "wide": wide, "layers": layers}[sys.argv[1]](folder)
