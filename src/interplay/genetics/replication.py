"""Find an earlier study's variants in a second cohort, and count the same alleles."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..files.names import listed
from ..interactions.replication import Replication
from .genome import Places

_OTHER_STRAND = str.maketrans("ACGT", "TGCA")
_FIELDS = ["features", "chromosome", "position", "counted_allele", "other_allele"]


def direction(before: Sequence[str], now: Sequence[str]) -> int:
    """1 if both pairs of alleles start with the same one, −1 if the order is reversed, and 0 if they differ.

    >>> direction("AG", "GA"), direction("AG", "TC"), direction("AG", "AC"), direction("AT", "TA")
    (-1, 1, 0, -1)
    """
    before, now = [allele.upper() for allele in before], [allele.upper() for allele in now]
    for alleles in (now, [allele.translate(_OTHER_STRAND)[::-1] for allele in now]):
        if before in (alleles, alleles[::-1]):
            return 1 if before == alleles else -1
    return 0


def _bare(chromosome: Any) -> str:
    return str(chromosome).upper().removeprefix("CHR")


def _match(places: Places, name: Hashable, chromosome: Any, position: Any, *alleles: Any) -> tuple[Hashable, int]:
    """A member's name here, and its direction. It is sought by name, and else by its place."""
    if name in places.table.names:
        found = places.describe(places.table.positions([name]))
    else:
        found = places.describe(np.flatnonzero(places.is_placed & (places.positions == int(position or -1))))
        found = found[found["chromosome"].map(_bare) == _bare(chromosome)]
    for own, *now in found[_FIELDS[3:]].itertuples():
        if sign := 1 if pd.isna([*alleles, *now]).any() else direction(alleles, now):
            return own, sign
    return name, 0


def align(places: Places, earlier: pd.DataFrame) -> Replication:
    sets, effects, lost, reversed_, palindromes = [], [], [], [], []
    for row in earlier.to_dict("records"):
        blank = [None] * len(row["features"])
        members = list(zip(*(row.get(field) or blank for field in _FIELDS), strict=True))
        names, signs = zip(*(_match(places, *member) for member in members), strict=True)
        lost += [name for name, sign in zip(names, signs, strict=True) if not sign]
        if all(signs):
            sets.append(names)
            effects.append(row.get("effect", np.nan) * np.prod(signs))
            reversed_ += [name for name, sign in zip(names, signs, strict=True) if sign < 0]
            palindromes += [own[0] for own in members if {*own[3:]} in ({"A", "T"}, {"C", "G"})]
    sentences = {
        "Not tested, since this file lacks them or gives them other alleles: {}.": lost,
        "This file counts the other allele of {}, and earlier_effect is turned to match.": reversed_,
        "The alleles of {} read the same on both strands, so check that both files use the same one.": palindromes,
    }
    notes = [sentence.format(listed(list(dict.fromkeys(names)))) for sentence, names in sentences.items() if names]
    if not sets:
        raise ValueError(" ".join(["None of the groups can be tested.", *notes]))
    return Replication(sets, effects if "effect" in earlier else None, notes)
