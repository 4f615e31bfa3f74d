"""Means and their intervals, written for people."""

import math
from collections.abc import Iterable

Interval = tuple[float, float]


def decimals(intervals: Iterable[Interval]) -> int:
    """Enough to show the widest half-width to two figures."""
    widest = max((high - low) / 2 for low, high in intervals)
    return min(6, max(1, 1 - math.floor(math.log10(widest))))


def signed(number: float, places: int) -> str:
    return f"{number:+z.{places}f}"


def ends(interval: Interval, places: int) -> str:
    return " to ".join(signed(end, places) for end in interval)


def margin(interval: Interval, places: int) -> str:
    """Rounded up, so that it never reads as 0."""
    units = math.ceil((interval[1] - interval[0]) / 2 * 10**places)
    return f"± {units / 10**places:.{places}f}"


def doubt(mean: float, interval: Interval, places: int) -> str:
    """Such as "± 0.12", or both ends where the interval is lopsided."""
    low, high = interval
    if low < high and abs((low + high) / 2 - mean) < 1e-9:
        return margin(interval, places)
    return f"({ends(interval, places)})"


def figure(mean: float, interval: Interval, places: int) -> str:
    return f"{signed(mean, places)} {doubt(mean, interval, places)}"


def sign(interval: Interval) -> int:
    """1 for ahead, -1 for behind, and 0 for too close to call."""
    return (interval[0] > 0) - (interval[1] < 0)


def duration(seconds: float) -> str:
    """To two figures, such as "0.35 ms" or "12 s". Below a tenth of that unit it is in the next."""
    unit, size = ("s", 1.0) if seconds >= 0.1 else ("ms", 1e-3) if seconds >= 1e-4 else ("µs", 1e-6)
    return f"{float(f'{seconds / size:.2g}'):g} {unit}"
