"""Times without loss: whole numbers, float64, dates or durations, on the host."""

import datetime
import re
from typing import Any

import numpy as np

from jaxnre.base.errors import InputError

_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}
_UNIX_SECONDS = 1e8, 1e11
_COMPARABLE = {"M"}, {"m"}, {"i"}, {"f"}, {"i", "f"}


def exact_times(given: Any) -> np.ndarray:
    """Times as int64, float64, `datetime64` or `timedelta64`. Dates with a zone become UTC."""
    times = np.asarray(given)
    if times.dtype == object and all(hasattr(x, "isoformat") for x in times.flat):
        times = np.array([_date(x) for x in times.flat]).reshape(times.shape)
    if times.dtype.kind not in "iufMm" or not np.isfinite(times).all():
        raise InputError("Times must be finite numbers or dates. Convert or fill in the others.")
    if times.dtype.kind == "u" and times.max(initial=0) >= 2**63:
        raise InputError("Times must be below 2^63. Subtract the earliest.")
    if times.dtype.kind in "Mm":
        unit = "ns" if np.datetime_data(times.dtype)[0] == "ns" else "us"
        return times.astype(f"{times.dtype.kind}8[{unit}]")
    return times.astype(np.float64 if times.dtype.kind == "f" else np.int64)


def _date(value: Any) -> Any:
    if hasattr(value, "to_datetime64"):
        return value.to_datetime64()
    if getattr(value, "tzinfo", None):
        value = value.astimezone(datetime.UTC).replace(tzinfo=None)
    return np.datetime64(value)


def as_numbers(durations: np.ndarray) -> np.ndarray:
    """Differences of times as float64: in seconds, or in the unit of times that are numbers."""
    if durations.dtype.kind == "m":
        return np.asarray(durations / np.timedelta64(1, "s"))
    return durations.astype(np.float64)


def moment(value: Any, times: np.ndarray) -> Any:
    """A time that can be compared with these. Beside dates, it may be ISO text."""
    try:
        if isinstance(value, str) and times.dtype.kind == "M":
            value = datetime.datetime.fromisoformat(value)
        found = exact_times(value)
        if found.ndim == 0 and {found.dtype.kind, times.dtype.kind} in _COMPARABLE:
            return found
    except ValueError:
        pass
    like = "a date, such as '2024-01-31'" if times.dtype.kind == "M" else "a number"
    raise InputError(f"{value!r} is no time of these events. Give {like}.")


def duration(span: Any, times: np.ndarray) -> float:
    """A number, a `timedelta` or text such as "7d", in the unit of `as_numbers`."""
    seconds = None
    if isinstance(span, str) and (parts := re.fullmatch(r"(\d+\.?\d*) *(s|min|h|d|w)", span)):
        seconds = float(parts[1]) * _SECONDS[parts[2]]
    elif isinstance(span, datetime.timedelta):
        seconds = span.total_seconds()
    elif isinstance(span, np.timedelta64):  # months and years have no fixed length
        fixed = np.datetime_data(span.dtype)[0] not in ("M", "Y", "generic")
        seconds = float(span / np.timedelta64(1, "s")) if fixed else 0
    if seconds and times.dtype.kind in "if" and not _UNIX_SECONDS[0] < times[-1] < _UNIX_SECONDS[1]:
        raise InputError(
            f"Times such as {times[-1]} are no Unix seconds, so their unit is unknown. Give `span` "
            "as a number in that unit."
        )
    value = span if seconds is None else seconds
    if not isinstance(value, int | float | np.number) or not 0 < value < np.inf:
        raise InputError(
            f"`span` must be a number above 0, a timedelta, or text such as '12h' with the unit "
            f"{', '.join(_SECONDS)}, got {span!r}."
        )
    return float(value)
