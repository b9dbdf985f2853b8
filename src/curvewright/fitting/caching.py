"""``functools.cached_property`` without the lock that it has in Python 3.11.

That lock is one for all instances, so fits on two threads wait for each other, and taking it is a
noticeable share of a small fit.
"""

import functools
from typing import TYPE_CHECKING, Any, TypeVar

_Value = TypeVar("_Value")


class cached_property(functools.cached_property[_Value]):
    if not TYPE_CHECKING:  # The inherited signature says what type the value has.

        def __get__(self, instance: Any, owner: Any = None) -> Any:
            if instance is None:
                return self
            value = instance.__dict__[self.attrname] = self.func(instance)
            return value
