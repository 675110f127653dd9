"""Looking up a name that a user typed."""

from collections.abc import Collection
from difflib import get_close_matches

from unobserved.errors import InputError
from unobserved.results.preparation import listing


def known(name: object, names: Collection[str], what: str = "variable") -> str:
    """The name as text, if it is among `names`; otherwise an error that suggests the closest."""
    if str(name) in names:
        return str(name)
    by_lower_case = {other.lower(): other for other in names}
    close = get_close_matches(str(name).lower(), by_lower_case, n=1)
    hint = f"Did you mean {by_lower_case[close[0]]!r}?" if close else f"It has: {listing(list(names)) or 'none'}."
    raise InputError(f"The result has no {what} {str(name)!r}. {hint}")
