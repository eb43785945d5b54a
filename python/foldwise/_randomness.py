"""Reads the global random generators, from which unseeded estimators draw. It never sets them."""

import pickle
import random

import numpy as np


def get_global_state(include_numpy: bool = True) -> tuple[bytes, object]:
    numpy_state = pickle.dumps(np.random.get_state(legacy=False)) if include_numpy else b""
    return numpy_state, random.getstate()


def is_globally_seeded() -> bool:
    """Whether `np.random.seed` was called, which discards the entropy that NumPy started from."""
    return np.random.get_bit_generator().seed_seq is None
