"""Results that are read lazily."""

import itertools
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Self, TypeVar, cast

T_co = TypeVar("T_co", covariant=True)


class Results(itertools.chain[T_co]):  # type: ignore[type-var]
    """An iterator over results that wait in memory or in scratch space. It can be read once.

    Both are given back when it ends, is closed or is dropped. `with` closes it.
    """

    # The base class is there for its `__next__`, since one in Python would double the time of a simple item.
    _name: str
    _items: Generator[T_co, None, None]
    _release: Callable[[], object]

    def __new__(cls, name: str, items: Iterable[T_co], release: Callable[[], object]) -> Self:
        failures: list[BaseException] = []

        def read() -> Generator[T_co, None, None]:
            try:
                yield from items
            except GeneratorExit:
                raise
            except BaseException as failure:
                failures.append(failure)
                raise
            finally:
                release()

        def end() -> None:
            if failures:
                raise ValueError(f"the rest of {name}() was lost to an earlier exception") from failures[0]

        reading = read()
        self = super().__new__(cls, reading, cast(Iterator[T_co], iter(end, None)))
        self._name, self._items, self._release = name, reading, release
        return self

    def close(self) -> None:
        """Drops the results that have not been read."""
        self._items.close()
        self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        self._release()

    def __repr__(self) -> str:
        return f"<lazy results of extsort_mr.{self._name}()>"
