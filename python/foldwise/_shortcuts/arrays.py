"""The array that an estimator would make of its input."""

import numpy as np

from .._errors import ShortcutUnsupportedError
from .._inputs.containers import get_library
from .._types import Array, Data
from .base import require


def as_numeric_array(data: Data) -> Array:
    """Of the dtype that NumPy would give all the columns. Its values are not checked."""
    library = get_library(data)
    require(library != "scipy", "the input is sparse")
    require(not isinstance(data, (np.ma.MaskedArray, np.matrix)), "the input is masked or a matrix")
    if library == "pandas":
        array = _convert_frame(data) if data.ndim == 2 else data.to_numpy()
    else:
        is_known = library == "polars" or isinstance(data, (np.ndarray, list))
        require(is_known, f"the input is a {type(data).__name__}")
        try:
            array = np.asarray(data)
        except ValueError as error:
            raise ShortcutUnsupportedError("the rows differ in length") from error
    require(array.dtype.kind in "biuf", f"the input has dtype {array.dtype}")
    require(array.size and array.ndim in (1, 2), f"the input has shape {array.shape}")
    return array


def as_exact_array(data: Data, widens_float32: bool = False) -> Array:
    """As `as_numeric_array`, for input on which the estimator would compute in float64."""
    array = as_numeric_array(data)
    if widens_float32 and array.dtype == np.float32:
        return array.astype(np.float64)
    is_exact = array.dtype == np.float64 or array.dtype.kind in "biu"
    require(is_exact, f"the input has dtype {array.dtype}")
    return array


def _convert_frame(frame: Data) -> Array:
    names, dtypes = frame.columns.tolist(), set(frame.dtypes.tolist())
    has_one_name_type = len({type(name) is str for name in names}) == 1
    are_names_valid = has_one_name_type and len(set(names)) == len(names)
    require(are_names_valid, "the column names repeat or are of mixed types")
    extensions = [dtype for dtype in dtypes if not isinstance(dtype, np.dtype)]
    prefixes = ("Int", "UInt", "Float", "boolean")
    are_nullable = all(str(dtype).startswith(prefixes) for dtype in extensions)
    is_numeric = are_nullable and all(dtype.kind in "biuf" for dtype in dtypes)
    require(is_numeric, "a column does not have a plain numeric dtype")
    if extensions:
        return np.asarray(frame.to_numpy(np.float64, na_value=np.nan))
    return np.asarray(frame.to_numpy(np.result_type(*dtypes)))
