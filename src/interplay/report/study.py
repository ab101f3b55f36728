"""What the page about a study shows, as plain data."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtri


class Survey(NamedTuple):
    """Each variant's test alone, in their order along the genome."""

    names: list[str]  # of the chromosomes
    chromosomes: np.ndarray  # positions in `names`
    positions: np.ndarray
    heights: np.ndarray  # −log10 p
    level: float  # the height that is significant

    @property
    def inflation(self) -> float:
        """The genomic control factor λ: the median chi-square over what chance would give."""
        return float(chdtri(1, 10 ** -float(np.median(self.heights))) / chdtri(1, 0.5))


@dataclass(frozen=True)
class StudyFindings:
    """It holds no row of the table."""

    target: str
    reading: str
    event: Hashable | None  # the second of two classes
    n_rows: int
    n_columns: int
    covariates: list[Hashable]
    alpha: float
    sets: pd.DataFrame  # as `find_interactions` returns them
    cells: dict[Hashable, pd.DataFrame]  # by row of `sets`, as `effects` returns them
    notes: list[str]
    survey: Survey | None = None
    loci: pd.DataFrame = field(default_factory=pd.DataFrame)  # like `sets`, for the columns that matter alone
