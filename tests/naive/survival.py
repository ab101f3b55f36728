"""Survival statistics, one risk set or one pair at a time."""

import numpy as np


def cox_score_statistic(x, times, events):
    """Of one column alone, over the larger of the model's variance and Lin and Wei's."""
    information, parts = 0.0, np.zeros(len(x))
    for row in np.flatnonzero(events):
        at_risk = times >= times[row]
        information += x[at_risk].var()
        parts[row] += x[row] - x[at_risk].mean()
        parts[at_risk] -= (x[at_risk] - x[at_risk].mean()) / at_risk.sum()
    return parts.sum() ** 2 / max(information, parts @ parts)


def concordance(risks, times, events, weights):
    agreeing = total = 0.0
    for i in np.flatnonzero(events):
        for j in range(len(times)):
            if times[j] > times[i] or (times[j] == times[i] and not events[j]):
                total += weights[i] * weights[j]
                agreeing += weights[i] * weights[j] * (np.sign(risks[i] - risks[j]) + 1) / 2
    return agreeing / total
