"""Lay columns out as bit planes."""

from itertools import product

import numpy as np

from ..execution import refuse_oversized, run_tiles, spans
from ..kernels.codes import Codes
from ..kernels.counting.planes import Planes, pack_shelves
from ..kernels.simd.bits import LINE_BYTES
from ..kernels.simd.vectors import BITS, DOUBLES, LANES, aligned_zeros

_ROWS_PER_TILE = 1 << 15  # times shelves


def panel_width(codes: Codes, columns: np.ndarray) -> np.ndarray:
    """A key that rises with the room that each column needs. Each lane of a panel costs as much as the widest."""
    return 2 * codes.levels[columns] + (codes.gaps[columns] > 0)


def panel_order(codes: Codes, columns: np.ndarray) -> np.ndarray:
    """Put like columns side by side."""
    return columns[np.argsort(-panel_width(codes, columns), kind="stable")]


def pack_planes(codes: Codes, columns: np.ndarray) -> Planes:
    """Give the columns a lane each, in the order given."""
    lanes = np.append(columns, np.full(-len(columns) % LANES, -1))
    panel_levels = np.where(lanes < 0, 1, codes.levels[lanes]).reshape(-1, LANES).max(axis=1, initial=1)
    panel_gaps = ((lanes >= 0) & (codes.gaps[lanes] > 0)).reshape(-1, LANES).any(axis=1).astype(np.intp)
    panel_at, first_panels = [], []
    widths: list[int] = []
    for panel, width in enumerate(((panel_levels - 1 + panel_gaps) * LANES).tolist()):
        if not widths or width > -widths[-1] % BITS:
            first_panels.append(panel)
            widths.append(0)
        panel_at.append(widths[-1])
        widths[-1] += width
    strips = np.cumsum([0, *(-(-width // BITS) for width in widths)])
    n_rows = codes.dense.shape[1]
    refuse_oversized(strips[-1] * n_rows * LINE_BYTES, f"Packing {len(columns):,} columns", "Shortlist them first.")
    planes = Planes(
        aligned_zeros(strips[-1] * n_rows * DOUBLES, np.uint64).reshape(strips[-1], n_rows * DOUBLES),
        lanes,
        np.array(panel_at, np.intp),
        panel_levels,
        panel_gaps,
        np.array([*first_panels, len(panel_at)]),
        strips,
        np.array(widths, np.intp),
    )
    strip_bytes = planes.bits.view(np.uint8).reshape(strips[-1], n_rows, LINE_BYTES)
    tiles = list(product(spans(len(widths), _ROWS_PER_TILE // n_rows), spans(n_rows, _ROWS_PER_TILE)))
    run_tiles(lambda tile: pack_shelves(codes, planes, strip_bytes, *tile), tiles, "Packing columns")
    return planes
