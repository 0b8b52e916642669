from typing import Any

from numpy.typing import NDArray

LOWEST: int
SPAN: int
AS_ACTUAL: int
AS_PREDICTED: int

class Stage:
    used: int
    def __init__(self, allowed: NDArray[Any]) -> None: ...
    def append(self, actual: Any, predicted: Any) -> bool: ...
    def drain(self) -> list[NDArray[Any]]: ...
