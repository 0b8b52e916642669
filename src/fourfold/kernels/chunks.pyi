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
