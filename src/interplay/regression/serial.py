"""Autocorrelation in the order of the rows."""

import numpy as np
from scipy import fft
from scipy.special import ndtri

from ..scan.plan import CLEAR

_SEASON_LAGS = 100  # Within so many lags, a correlation counts even if shorter lags have none.


def _lagged_products(series: np.ndarray, n_lags: int) -> np.ndarray:
    """Σ x_t · x_(t+k) for k from 0 to `n_lags`, summed over the outcomes too."""
    size = fft.next_fast_len(len(series) + n_lags, real=True)
    return fft.irfft((abs(fft.rfft(series, size, axis=0)) ** 2).sum(axis=1), size)[: n_lags + 1]


def autocorrelations(series: np.ndarray, n_lags: int) -> np.ndarray:
    products = _lagged_products(series, n_lags)
    return products[1:] / max(products[0], np.finfo(float).tiny)


def is_autocorrelated(residuals: np.ndarray) -> bool:
    """Clearly so, at any short lag. As in the score test, the variance is the larger of two estimates."""
    n_lags = min(_SEASON_LAGS, len(residuals) // 8)
    products = _lagged_products(residuals, n_lags)
    usual = products[0] ** 2 / (len(residuals) * max(residuals.shape[1] - 1, 1))
    variances = np.maximum(_lagged_products(residuals**2, n_lags)[1:], usual)
    return bool(n_lags and (products[1:] ** 2 > ndtri(CLEAR / (2 * n_lags)) ** 2 * variances).any())


def bartlett_factor(direction: np.ndarray, residuals: np.ndarray) -> float:
    """By how much autocorrelation swells the variance of Σ direction × residual: 1 + 2 Σ ρ_d(k) ρ_r(k).

    Each series is first rid of the other, so that an effect of one on the other is not taken for autocorrelation. The
    sum runs to twice the last lag at which the residuals' correlation is three of Bartlett's standard errors.
    """
    both, tiny = np.vdot(direction, residuals), np.finfo(float).tiny
    own = residuals - direction * (both / max(np.vdot(direction, direction), tiny))
    of_residuals = autocorrelations(own, len(own) // 4)
    variances = (1 + 2 * (np.cumsum(of_residuals**2) - of_residuals**2)) / len(own)
    is_clear = np.append(of_residuals**2 > 9 * variances, False)
    last_clear = max(int(is_clear.argmin()), int(np.flatnonzero(is_clear[:_SEASON_LAGS]).max(initial=-1)) + 1)
    n_lags = min(2 * last_clear, len(own) // 4)
    own = direction - residuals * (both / max(np.vdot(residuals, residuals), tiny))
    return max(1 + 2 * float(autocorrelations(own, n_lags) @ of_residuals[:n_lags]), 1.0)
