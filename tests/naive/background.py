"""The polygenic background, by a separate ridge regression for every sample."""

import numpy as np


def predict_from_the_others(markers, residuals, penalty):
    """`markers` is (samples, markers)."""
    predicted = []
    for sample in range(len(residuals)):
        others, theirs = np.delete(markers, sample, axis=0), np.delete(residuals, sample)
        slopes = np.linalg.solve(others.T @ others + penalty * np.eye(markers.shape[1]), others.T @ theirs)
        predicted.append(markers[sample] @ slopes)
    return np.array(predicted)
