"""The safe side of twins.rs, which sets `core` to the instrumented extension."""

import numpy as np

core = None
DTYPES = ["u1", "i2", ">i2", "u4", "i8", ">i8", "f4", "f8", ">f8", "S3"]


def view_of(data):
    """Any shape, offset and strides that fit the bytes, in a block of exactly their size."""
    kind, ndim, rows, columns, offset, *steps = data[:7]
    dtype, ndim = np.dtype(DTYPES[kind % len(DTYPES)]), 1 + ndim % 2
    strides = [(step - 64) * (dtype.itemsize if kind < 128 else 1) // 8 for step in steps]
    block = np.frombuffer(data, np.uint8).copy()
    try:
        return np.ndarray((rows % 40, columns % 5)[:ndim], dtype, block, offset, strides[:ndim])
    except ValueError, TypeError:
        return np.zeros(0, dtype)


def compare(data):
    if len(data) < 8:
        return
    array = view_of(data)
    rows = np.frombuffer(data, np.uint8).astype(np.int64)[: 9 * len(array)] % max(len(array), 1)
    (taken,) = core.take_arrays([array], [rows])
    assert taken is None or taken[0].tobytes() == array[rows].tobytes()
    if array.ndim == 1 and array.dtype.kind in "iu":
        ranks = np.unique(array, return_inverse=True)[1]
        assert np.array_equal(core.encode_numbers(array)[0].ids(), ranks)
    if array.size and array.dtype.kind in "iuf":
        table = array.reshape(len(array), -1)
        design = core.design_rows(array, array, rows, np.zeros(2 * table.shape[1]))
        with np.errstate(invalid="ignore"):
            expected = np.c_[np.ones(len(rows)), table[rows], table[rows]]
        assert np.array_equal(design, expected, equal_nan=True)

    objects = np.array([str(byte) for byte in data], object)[:: data[0] % 7 - 3 or 1]
    partition, distinct = core.encode_objects(objects)
    assert [distinct[at] for at in partition.ids()] == objects.tolist()

    kind = [np.random.PCG64, np.random.MT19937, np.random.Philox][data[1] % 3]
    actual_generator, expected_generator, count = (
        kind(data[2]),
        kind(data[2]),
        data[3] * (data[4] % 4),
    )
    order = core.permutation(count, core.Random(actual_generator))
    assert np.array_equal(order, np.random.RandomState(expected_generator).permutation(count))
    assert actual_generator.random_raw() == expected_generator.random_raw()
