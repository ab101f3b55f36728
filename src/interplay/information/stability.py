"""How far repeated selections agree."""

import numpy as np


def stability(selections: np.ndarray) -> float:
    """Nogueira, Sechidis and Brown's index for masks, (selections, columns): 1 if all agree, about 0 if random."""
    if len(selections) < 2:
        return np.nan
    if (selections == selections[0]).all():
        return 1.0
    return float(1 - selections.var(axis=0, ddof=1).mean() / selections.var())
