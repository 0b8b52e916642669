from collections.abc import Callable, Sequence
from typing import Any, Self

from numpy.typing import NDArray

class Chunk:
    length: int
    def masked(self, mask: NDArray[Any]) -> Self: ...
    def valid_where(self, bitmap: NDArray[Any], first_bit: int) -> Self: ...

class Numbers(Chunk):
    def __init__(self, array: NDArray[Any]) -> None: ...

class Bits(Chunk):
    def __init__(self, bitmap: NDArray[Any], first_bit: int, length: int) -> None: ...

class Indices(Chunk):
    def __init__(self, array: NDArray[Any], lookup: NDArray[Any]) -> None: ...

class OffsetText(Chunk):
    def __init__(self, offsets: NDArray[Any], text: NDArray[Any], encoding: str | None) -> None: ...

class ViewText(Chunk):
    def __init__(self, views: NDArray[Any], buffers: list[NDArray[Any]], encoding: str | None) -> None: ...

class Objects(Chunk):
    def __init__(self, items: list[Any] | tuple[Any, ...] | NDArray[Any]) -> None: ...

def array_chunk(array: NDArray[Any]) -> Chunk: ...

class Column:
    chunks: list[Chunk]
    length: int
    order: Sequence[Any] | None
    def __init__(
        self,
        chunks: list[Chunk],
        decode: Callable[[list[Any]], list[Any]] | None = None,
        order: Sequence[Any] | None = None,
    ) -> None: ...
