# The little that the compiled modules use of Cython, which ships no types for it.
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TypeVar

_F = TypeVar("_F")

compiled: bool
gil: AbstractContextManager[None]
nogil: AbstractContextManager[None]

def boundscheck(is_on: bool) -> Callable[[_F], _F]: ...
