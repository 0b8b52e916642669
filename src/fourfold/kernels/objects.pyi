from typing import Any

from numpy.typing import NDArray

from fourfold.kernels.chunks import Chunk

class Objects(Chunk):
    def __init__(self, items: list[Any] | tuple[Any, ...] | NDArray[Any]) -> None: ...
