from typing import Any

from numpy.typing import NDArray

from fourfold.kernels.chunks import Chunk

class OffsetText(Chunk):
    def __init__(self, offsets: NDArray[Any], text: NDArray[Any], is_unicode: bool) -> None: ...

class ViewText(Chunk):
    def __init__(self, views: NDArray[Any], buffers: list[NDArray[Any]], is_unicode: bool) -> None: ...
