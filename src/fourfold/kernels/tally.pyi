from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from fourfold.kernels.chunks import Column

class TooManyValues(Exception):
    position: int

class BadWeights(Exception): ...

class Tally:
    values: list[list[Any]]
    codes: list[NDArray[Any]]
    rows: NDArray[Any] | None
    weights: NDArray[Any] | None
    norms: NDArray[Any] | None
    def __init__(
        self,
        values: list[list[Any]],
        codes: list[NDArray[Any]],
        rows: NDArray[Any] | None,
        weights: NDArray[Any] | None = None,
        norms: NDArray[Any] | None = None,
    ) -> None: ...

def tally(
    columns: list[Column | NDArray[Any]],
    rows: NDArray[Any] | None = None,
    weights: NDArray[Any] | None = None,
    norms: NDArray[Any] | None = None,
) -> Tally: ...
def encode(column: Column | NDArray[Any]) -> tuple[list[Any], NDArray[Any]]: ...
def recode(codes: NDArray[Any], mapping: Sequence[int]) -> NDArray[Any]: ...
