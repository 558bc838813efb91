"""Writes synthetic inputs for the analyses of a fit.

usage: make_annotations.py genome DIR FEATURES   a manifest, a sample sheet and 5,000 gene sets
       make_annotations.py genes DIR ENRICHED    20,000 genes × 40 samples, and 5,000 sets
       make_annotations.py cohort DIR SAMPLES    200 features with 26 sources
"""

import sys
from pathlib import Path

import numpy as np

GENES = 20000
rng = np.random.default_rng(1)


def write_sets(out, weights_of):
    """Sizes run from 15 to 500, with small sets the commonest."""
    with open(out / "sets.gmt", "w") as file:
        for s, size in enumerate(np.exp(rng.uniform(np.log(15), np.log(500), 5000)).round()):
            members = rng.choice(GENES, int(size), replace=False, p=weights_of(s))
            print(f"SET_{s}", "synthetic", *(f"G{g}" for g in members), sep="\t", file=file)


def genome(out, features):
    with open(out / "manifest.csv", "w") as file:
        print("IlmnID,CHR,MAPINFO,UCSC_RefGene_Name", file=file)
        for i in rng.permutation(features):
            chromosome, place = divmod(22 * i, features)
            gene = f"G{i * GENES // features}"
            print(f"cg{i:08},{chromosome + 1},{1 + 400 * place},{gene};{gene}", file=file)
    with open(out / "samples.tsv", "w") as file:
        print("sample", *(f"trait{t}" for t in range(20)), sep="\t", file=file)
        for j in range(152):
            groups = (f"g{rng.integers(2 + t)}" for t in range(10))
            print(f"GSM{j:08}", *groups, *rng.normal(size=10).round(3), sep="\t", file=file)
    write_sets(out, lambda _: None)


def genes(out, enriched):
    """One heavy-tailed source. The first sets lean, weakly or strongly, to either of its ends."""
    loadings = rng.laplace(size=GENES)
    values = np.outer(loadings, rng.normal(size=40)) + 0.1 * rng.normal(size=(GENES, 40))
    np.save(out / "rna.npy", values)
    (out / "rna.features.txt").write_text("".join(f"G{g}\n" for g in range(GENES)))
    place = np.argsort(np.argsort(loadings)) / GENES

    def weights_of(s):
        weights = np.exp(rng.choice([-1, 1]) * rng.uniform(1, 8) * place)
        return weights / weights.sum() if s < enriched else None

    write_sets(out, weights_of)


def cohort(out, samples):
    np.save(out / "block.npy", rng.normal(size=(200, 26)) @ rng.normal(size=(26, samples)))


if __name__ == "__main__":
    kinds = {"genome": genome, "genes": genes, "cohort": cohort}
    kinds[sys.argv[1]](Path(sys.argv[2]), int(sys.argv[3]))
