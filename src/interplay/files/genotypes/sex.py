"""The samples' sex, and the variants that reveal it."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain

import numpy as np
import pandas as pd

from ..contents import Contents
from ..names import find_names
from .samples import decode_sex

_HUMAN_CODES = {"23": "X", "24": "Y"}  # PLINK 1 goes on with 25 for the pseudoautosomal regions and 26 for MT.
_LAST_HUMAN_CODE = 26
_VARIANTS_EXAMINED = 200


def find_sex(table: Contents, joined: Iterable[pd.Series]) -> pd.Series | None:
    """Take it from the study's own list of samples, or else from a joined column."""
    own = (frame[name] for frame in (table.on_request, table.frame) if frame is not None for name in _named_sex(frame))
    # Among only 0 and 1, nothing says which is male.
    codes = (decode_sex(column) for column in chain(own, joined) if column.eq(2).any() or not column.eq(0).any())
    return next((sex.rename("sex") for sex in codes if sex.notna().any()), None)


def _named_sex(frame: pd.DataFrame) -> list[str]:
    return find_names("sex", list(frame))


def with_sex_chromosomes(
    variants: pd.DataFrame, take: Callable[[Sequence[str]], pd.DataFrame], sex: pd.Series | None
) -> pd.DataFrame:
    """Mark the variants on X and Y. The numbers 23 and 24 stand for them unless the study shows another species."""
    labels = {label: label.upper().removeprefix("CHR") for label in variants["chromosome"].dropna().unique()}
    codes = variants["chromosome"].map(labels).astype("str")
    names = {"X": "X", "Y": "Y"}
    has_more = any(code in ("X", "Y", "Z", "W") or _is_past_human(code) for code in labels.values())
    if not has_more and not _males_have_two(variants["name"][codes == "23"], take, sex):
        names |= _HUMAN_CODES
    return variants.assign(sex_chromosome=codes.map(names).astype("str"))


def _is_past_human(code: str) -> bool:
    return code.isdecimal() and int(code) > _LAST_HUMAN_CODE


def _males_have_two(names: pd.Series, take: Callable[[Sequence[str]], pd.DataFrame], sex: pd.Series | None) -> bool:
    """Tell whether males are heterozygous at least half as often as two copies would make them."""
    if sex is None or names.empty:
        return False
    calls = take(names.iloc[:: 1 + len(names) // _VARIANTS_EXAMINED].tolist())[sex.eq(1)].round()
    frequencies = calls.mean() / 2
    return bool(calls.eq(1).sum().sum() > np.sum(calls.count() * frequencies * (1 - frequencies)))
