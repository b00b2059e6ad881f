"""Regular expressions that are compiled when they are first used."""

import re
from typing import AnyStr, Generic, cast


def regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """``re.compile`` for a module's constants. A command uses few, and each slows its start."""
    return cast(re.Pattern[AnyStr], _Deferred(pattern, flags))


class _Deferred(Generic[AnyStr]):
    def __init__(self, pattern: AnyStr, flags: int) -> None:
        self.pattern: AnyStr = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> object:
        """Only the first use of each method comes here."""
        found = vars(self)[name] = getattr(re.compile(self.pattern, self._flags), name)
        return found
