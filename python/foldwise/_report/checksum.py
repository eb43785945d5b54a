"""Detecting in-place changes to the X that a report refers to."""

from zlib import crc32

import numpy as np

from .._inputs.containers import get_library
from .._types import Array, Data

_BLOCK_BYTES = 1 << 20
# A prime, so that moving rows or columns moves their words to other lanes.
_LANE_COUNT = 509


def compute_checksum(X: Data) -> int | None:
    """Of the values of a numeric array or sparse matrix, whatever their memory layout."""
    if get_library(X) == "scipy":
        # Estimators may sort the indices in place, which must not count as a change.
        canonical = X.tocsr(copy=True)
        canonical.sum_duplicates()
        X = canonical.data
    if not isinstance(X, np.ndarray) or X.dtype.char not in "?bBhHiIlLqQefd":
        return None
    block_size = max(1, _BLOCK_BYTES // max(1, X[:1].nbytes))
    checksum = 0
    for start in range(0, len(X), block_size):
        block = np.ascontiguousarray(X[start : start + block_size])
        checksum = _update_checksum(checksum, block.reshape(-1).view(np.uint8))
    return checksum


def _update_checksum(checksum: int, content: Array) -> int:
    """Adding 64-bit words lane by lane first is several times faster than a CRC of them all."""
    summed_size = len(content) - len(content) % (8 * _LANE_COUNT)
    words = content[:summed_size].view(np.uint64).reshape(-1, _LANE_COUNT)
    checksum = crc32(words.sum(axis=0).data, checksum)
    return crc32(content[summed_size:].data, checksum)
