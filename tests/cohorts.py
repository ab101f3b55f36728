"""Simulated genotypes, and the files of a study."""

import numpy as np
from bed_reader import to_bed

BLOCK, PER_CHROMOSOME = 5, 20


def linked(rng, n_samples=1000, n_variants=80):
    """Blocks of five variants with an r² of about 0.85. Blocks are independent."""
    shared = (rng.random((2, n_samples, n_variants // BLOCK)) < 0.4).repeat(BLOCK, axis=2)
    return (shared ^ (rng.random(shared.shape) < 0.02)).sum(axis=0).astype(float)


def siblings(rng, n_families=30, size=20, n_variants=400):
    parents = rng.random((2, 2, n_families, 1, n_variants)) < 0.4
    is_first = rng.random((2, n_families, size, n_variants)) < 0.5
    return np.where(is_first, parents[0], parents[1]).sum(axis=0).reshape(-1, n_variants).astype(float)


def write_study(path, calls, trait, **properties):
    """Variant j is rs{j}, and each chromosome has twenty of them, 10 kb apart."""
    numbers = np.arange(calls.shape[1])
    defaults = {
        "pheno": trait,
        "sid": [f"rs{number}" for number in numbers],
        "chromosome": [f"chr{1 + number // PER_CHROMOSOME}" for number in numbers],
        "bp_position": 10_000 * (1 + numbers % PER_CHROMOSOME),
        "allele_1": ["A"] * len(numbers),
        "allele_2": ["G"] * len(numbers),
    }
    to_bed(path, calls, defaults | properties)
    return path


def product(calls, a, b):
    return (calls[:, a] - calls[:, a].mean()) * (calls[:, b] - calls[:, b].mean())
