"""The kinds of array that compiled code is handed."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

NOBODY = -1
NO_CARD = -1

# numba reads a record's fields as attributes, which no static type describes.
Record: TypeAlias = Any
Records: TypeAlias = NDArray[np.void]
Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Float32s: TypeAlias = NDArray[np.float32]
Flags: TypeAlias = NDArray[np.bool_]
Masks: TypeAlias = NDArray[np.int8]
Observations: TypeAlias = NDArray[np.float32 | np.int16 | np.int32]
Moves: TypeAlias = NDArray[np.int16]
