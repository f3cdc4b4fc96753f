"""The time in which a new leader resumes runs. Until all have said what they hold, nothing may be given out."""

import contextlib
from collections.abc import Callable, Iterator


class Recovery:
    def __init__(self) -> None:
        self.is_under_way = False
        self.afterwards: list[Callable[[], None]] = []
        """Each gives out what it held back."""

    @contextlib.contextmanager
    def under_way(self) -> Iterator[None]:
        self.is_under_way = True
        yield
        self.is_under_way = False
        for catch_up in self.afterwards:
            catch_up()
