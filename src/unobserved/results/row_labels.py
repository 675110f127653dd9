"""Row labels to JSON and back, keeping their type so that loaded values still align with the user's table."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def encode_labels(index: pd.Index) -> list[dict[str, Any]]:
    """One entry a level of the index."""
    import pandas as pd

    labels = index if isinstance(index, pd.Index) else pd.Index(index)
    return [_encode_level(labels.get_level_values(level)) for level in range(labels.nlevels)]


def decode_labels(levels: list[Mapping[str, Any]]) -> pd.Index:
    import pandas as pd

    decoded = list(map(_decode_level, levels))
    return decoded[0] if len(decoded) == 1 else pd.MultiIndex.from_arrays(decoded)


def _encode_level(level: pd.Index) -> dict[str, Any]:
    import pandas as pd

    name = {"name": None if level.name is None else str(level.name)}
    if isinstance(level, pd.RangeIndex):
        return name | {"type": "range", "start": level.start, "stop": level.stop, "step": level.step}
    if isinstance(level, pd.DatetimeIndex):
        moments = [None if pd.isna(moment) else moment.isoformat() for moment in level]
        return name | {"type": "time", "zone": None if level.tz is None else str(level.tz), "labels": moments}
    if isinstance(level, pd.PeriodIndex | pd.TimedeltaIndex):
        kind = "period" if isinstance(level, pd.PeriodIndex) else "duration"
        return name | {"type": kind, "dtype": str(level.dtype), "labels": list(map(str, level))}
    plain = level.tolist()
    if level.hasnans or level.inferred_type not in ("integer", "string"):
        plain = [None if gap else _plain(label) for label, gap in zip(plain, level.isna(), strict=True)]
    return name | {"type": "plain", "labels": plain}


def _plain(label: object) -> object:
    is_number = isinstance(label, int) or (isinstance(label, float) and math.isfinite(label))
    return label if is_number else str(label)


def _decode_level(level: Mapping[str, Any]) -> pd.Index:
    import pandas as pd

    if level["type"] == "range":
        return pd.RangeIndex(level["start"], level["stop"], level["step"], name=level["name"])
    if level["type"] == "time":
        moments = pd.to_datetime(level["labels"], format="ISO8601", utc=level["zone"] is not None).rename(level["name"])
        return moments if level["zone"] is None else moments.tz_convert(level["zone"])
    return pd.Index(level["labels"], dtype=level.get("dtype"), name=level["name"])
