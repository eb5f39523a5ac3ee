"""The fixed grid that a tally rounds scores down onto. Stored tallies rely on it, so it can never change.

Its points are the decimals with four significant digits, counted from 1 between 0.5 and 1, and from 0 elsewhere:
0.0001234, 0.1234, 0.9998766, -12.34. Every step below is exact or correctly rounded, so SQL gives the same bits.
"""

import sys

import numpy as np

from tallymark.core.arrays import Floats, Ints

DIGITS = 4
# Beyond these distances the spacing no longer changes, so that every number below is one that a double holds exactly.
NEAREST_TO_ZERO = 1e-19
NEAREST_TO_ONE = 1e-12
FARTHEST = 1e22
# A point of its own, so that no score above 1 comes to look like a probability.
ABOVE_ONE = 1 + sys.float_info.epsilon
LOWEST = -sys.float_info.max
# Rows of more scores than this stay distinct however they are rounded, so they are left exact.
WIDEST = 2

_POWERS = np.array([float(10**power) for power in range(23)])


def round_down(scores: Floats) -> Floats:
    """The highest point of the grid at or under each score. NaN and infinities stay as they are."""
    finite = np.isfinite(scores)
    held = np.clip(np.where(finite, scores, 0), -FARTHEST, FARTHEST)
    near_one = (held > 0.5) & (held <= 1)
    distance = np.where(near_one, np.maximum(1 - held, NEAREST_TO_ONE), np.maximum(np.abs(held), NEAREST_TO_ZERO))
    # log10 differs in its last bit between machines, so it only finds the nearest power, and a comparison decides.
    power = np.floor(np.log10(distance) + 0.5).astype(np.intp)
    power -= distance < _times_ten_to(1.0, power)
    places = DIGITS - 1 - power
    steps = np.floor(_times_ten_to(held, places) + 0.5)
    steps -= _times_ten_to(steps, -places) > held
    points = _times_ten_to(steps, -places)
    points[(points == 1) & (held > 1)] = ABOVE_ONE
    points[scores < -FARTHEST] = LOWEST
    return np.where(finite, points, scores)


def _times_ten_to(values: Floats | float, power: Ints) -> Floats:
    scaled: Floats = values * _POWERS[np.maximum(power, 0)] / _POWERS[np.maximum(-power, 0)]
    return scaled


def round_rows(scores: Floats) -> Floats:
    """One model's scores, shaped (rows, columns), as a rounded tally holds them."""
    if scores.shape[1] > WIDEST:
        return scores
    rounded = round_down(scores)
    if scores.shape[1] == WIDEST:
        # A new tie could change which class has the highest score.
        tied = (rounded[:, 0] == rounded[:, 1]) & (scores[:, 0] != scores[:, 1])
        rounded[tied] = scores[tied]
    return rounded
