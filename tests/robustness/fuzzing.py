"""Calls the extension, or the public functions, with hostile arguments under a memory cap.

Usage: fuzzing.py extension|public CALLS SEED. It prints each fault, and dies of a hang.
"""

import ast
import faulthandler
import inspect
import random
import resource
import signal
import sys
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from sklearn.linear_model import Ridge

import foldwise
from foldwise import _core, metrics

ORDINARY = (
    ValueError,
    TypeError,
    MemoryError,
    OverflowError,
    ZeroDivisionError,
    NotImplementedError,
)
DTYPES = [
    "?",
    "i1",
    "u1",
    "i2",
    "u4",
    "i8",
    "u8",
    "f2",
    "f4",
    "f8",
    "g",
    "c16",
    "M8[D]",
    "U3",
    "S2",
    "O",
]
FLOATS = [0.0, -0.0, 0.5, 1.0, 1.5, 2.0, -1.0, 1e308, -1e308, 5e-324, np.inf, -np.inf, np.nan]
INTEGERS = [
    0,
    1,
    1,
    2,
    2,
    3,
    5,
    255,
    257,
    -1,
    2**32 - 1,
    2**32,
    10**12,
    2**63 - 1,
    2**64 - 1,
    10**30,
]
WORDS = [
    "squared",
    "absolute",
    "tweedie",
    "pinball",
    "max",
    "median",
    "all",
    "corners",
    "macro",
    "ovr",
    "",
]


def array(rng, row_count, dtype=None, ndim=None):
    row_count = row_count if rng.random() < 0.9 else rng.choice([0, 1, row_count + 1])
    shape = (row_count, rng.choice([0, 1, 2, 2, 3]), 2)[
        : rng.choice([0, 1, 1, 1, 1, 2, 2, 3]) if ndim is None else ndim
    ]
    source = np.random.default_rng(rng.getrandbits(32))
    dtype = np.dtype(dtype if dtype and rng.random() < 0.9 else rng.choice(DTYPES))
    pool = rng.choice(
        [
            [0, 1],
            [0, 1, 2],
            range(max(row_count, 1)),
            FLOATS,
            source.random(9),
            [-1, 2**63 - 1, -(2**63)],
        ]
    )
    values = np.asarray(source.choice(pool, shape)).astype(dtype)
    if dtype.hasobject or not values.ndim:
        return values
    layout = rng.randrange(12)
    if layout == 0:
        return np.ndarray(shape, dtype, b"." + values.tobytes(), 1)
    if layout == 1 and dtype.kind in "biuf":
        return np.ndarray(shape, dtype, source.bytes(values.nbytes))
    changed = [
        values[::-1],
        values.repeat(2, 0)[::2],
        np.asfortranarray(values),
        values.astype(dtype.newbyteorder()),
        np.sort(values, 0),
    ]
    changed.append(np.broadcast_to(values[:1], shape))
    return changed[layout - 2] if 2 <= layout < 8 else values


def draw_typed_argument(rng, row_count, kind):
    """Something that passes for the annotation `kind`."""
    if kind.endswith(" | None"):
        return (
            None
            if rng.random() < 0.5
            else draw_typed_argument(rng, row_count, kind.removesuffix(" | None"))
        )
    if kind.startswith(("list[", "Sequence[")):
        return [
            draw_typed_argument(rng, row_count, kind.partition("[")[2][:-1])
            for _ in range(rng.choice([0, 1, 2, 2]))
        ]
    size = rng.choice([row_count, row_count, row_count, 2])
    makers = {
        "int": lambda: rng.choice([*INTEGERS, *[row_count] * 6]),
        "float": lambda: rng.choice(FLOATS),
        "bool": lambda: rng.random() < 0.5,
        "str": lambda: rng.choice(WORDS),
        "Random": lambda: _core.Random(rng.choice([0, np.random.PCG64(0), np.random.MT19937(0)])),
        "Partition": lambda: _core.encode_numbers(
            np.arange(size) % rng.choice([1, 2, 3, 300, 10**6])
        )[0],
        "Indices": lambda: rng.choice(
            [array(rng, size, "i8", 1), np.arange(size), np.array([row_count - 2, 2])]
        ),
        "tuple[int, int]": lambda: tuple(
            sorted(draw_typed_argument(rng, row_count, "int") for _ in range(2))
        ),
        "FeatureRanks": lambda: _core.FeatureRanks(array(rng, row_count, "f4", 1), 1),
        "NDArray[np.float32]": lambda: array(rng, row_count, "f4"),
        "NDArray[np.int32]": lambda: array(rng, row_count, "i4", 1),
        "NDArray[np.uint32]": lambda: array(rng, 2, "u4", 1),
        "_TreeParams": lambda: draw_tree_params(rng),
        "_Residuals": lambda: tuple(
            draw_typed_argument(rng, row_count, each) for each in ("Array", "Array", "Array | None")
        ),
    }
    return makers.get(kind, lambda: array(rng, row_count, rng.choice([None, "f8", "u1"])))()


def draw_tree_params(rng):
    criterion = rng.choice(["gini", "entropy", "squared_error"])
    counts = [rng.choice(INTEGERS if rng.random() < 0.2 else [1, 2, 30]) for _ in range(4)]
    return criterion, *counts, rng.choice([0.0, rng.choice(FLOATS)])


def grow_and_predict(rng, row_count):
    """Draws consistent arguments, as independent ones seldom pass the kernel's validation."""
    source, feature_count = np.random.default_rng(rng.getrandbits(32)), rng.choice([1, 2, 5])
    columns = [array(rng, row_count, "f4", 1) for _ in range(feature_count)]
    values = np.column_stack([np.resize(each, row_count) for each in columns]).astype("f4")
    class_count = min(rng.choice([1, 2, 3, 9, 40]), row_count)
    weights = source.integers(rng.choice([2, 5, 2**12]), size=row_count, dtype="u4")
    cdf = np.arange(1, row_count + 1) / row_count
    arguments = [
        source.integers(row_count, size=row_count),
        source.integers(class_count, size=row_count, dtype="i4"),
        *rng.choice([(weights, None), (None, row_count), (cdf, rng.choice([1, row_count]))]),
    ]
    if rng.random() < 0.3:
        index = rng.randrange(3)
        arguments[index] = array(rng, row_count, ["i8", "i4", "u4"][index], 1)
    ranks, seeds = _core.FeatureRanks(values, feature_count), array(rng, 2, "u4", 1)
    forest = _core.Forest(ranks, *arguments, draw_tree_params(rng), seeds, rng.random() < 0.5)
    assert np.isfinite(forest.predict(values, rng.choice([1, 2]))).all()


def list_extension_calls():
    """From the stub, so that no entry point is left out."""
    yield "grow_and_predict", grow_and_predict

    def call(rng, row_count, function, stub):
        kinds = [ast.unparse(each.annotation) for each in stub.args.args if each.annotation]
        return function(
            *(
                draw_typed_argument(rng, row_count, kind if rng.random() < 0.98 else "Any")
                for kind in kinds
            )
        )

    def of_method(owner, stubs, name):
        def run(rng, row_count):
            made = (
                call(rng, row_count, getattr(_core, owner), stubs["__new__"])
                if "__new__" in stubs
                else draw_typed_argument(rng, row_count, owner)
            )
            member = getattr(made, name)
            return (
                call(rng, row_count, member, stubs[name])
                if callable(member) and name != "__new__"
                else member
            )

        return run

    for node in ast.parse((Path(foldwise.__file__).parent / "_core.pyi").read_text()).body:
        if isinstance(node, ast.FunctionDef):
            yield (
                node.name,
                lambda rng, row_count, node=node: call(
                    rng, row_count, getattr(_core, node.name), node
                ),
            )
        elif isinstance(node, ast.ClassDef):
            stubs = {each.name: each for each in node.body}
            yield from (
                (f"{node.name}.{name}", of_method(node.name, stubs, name)) for name in stubs
            )


def draw_invalid_argument(rng, row_count):
    plain = np.arange(row_count) % 3
    return rng.choice(
        [
            *[lambda: array(rng, row_count)] * 4,
            lambda: array(rng, row_count).tolist(),
            lambda: rng.choice(INTEGERS),
            lambda: rng.choice(FLOATS),
            lambda: rng.choice(
                [
                    *WORDS,
                    None,
                    True,
                    b"ab",
                    {},
                    {1, 2},
                    [],
                    [[]],
                    [None] * row_count,
                    int,
                    iter(plain),
                ]
            ),
            lambda: rng.choice([pd.Series, pd.DataFrame, pl.Series, pl.DataFrame])(
                rng.choice([plain, [None, *plain[1:].tolist()], []])
            ),
            lambda: sparse.csr_array(plain[:, None] == [0, 1, 2][: rng.randint(1, 3)]),
        ]
    )()


def list_public_calls():
    def call(rng, row_count, function, target):
        labels, matrix = np.arange(row_count) % 2, np.arange(row_count)[:, None] % [2, 3] % 2
        sound = {
            "estimator": Ridge(),
            "models": Ridge(),
            "metric": metrics.max_error,
            "cv": 2,
            "n": row_count,
            "n_samples": row_count,
        }
        sound |= {
            "X": np.arange(row_count)[:, None] / 3,
            "y": matrix if "Multilabel" in target else labels,
            "groups": np.arange(row_count) // 2,
        }
        sound |= {
            "n_folds": 3,
            "param_name": "alpha",
            "param_range": [1],
            "n_permutations": 2,
            "n_resamples": 5,
        }
        sound |= dict.fromkeys(
            ["p", "n_groups", "n_splits", "n_test_folds", "beta", "val_size", "test_size"], 2
        )
        parameters = inspect.signature(function).parameters
        given = {
            name: sound.get(name, labels)
            for name, each in parameters.items()
            if name in sound or each.default is each.empty
        }
        # These would rightly start that many workers or fits, or write files.
        open_to_junk = sorted(
            parameters.keys()
            - {"n_jobs", "n_permutations", "checkpoint", "verbose", "ax", "pre_dispatch"}
        )
        for name in rng.sample(open_to_junk, min(len(open_to_junk), rng.choice([0, 1, 1, 2]))):
            given[name] = draw_invalid_argument(rng, row_count)
        return function(*[given.pop("arrays")] if "arrays" in given else [], **given)

    def of(function):
        def run(rng, row_count):
            found = call(rng, row_count, function, function.__name__)
            if inspect.isclass(function):
                call(rng, row_count, found.get_n_splits, function.__name__)
                found = call(rng, row_count, found.split, function.__name__)
            return list(islice(found, 3)) if isinstance(found, Iterator) else found

        return run

    for module in (foldwise, metrics):
        for name in module.__all__:
            each = getattr(module, name)
            is_foldwise = (
                getattr(each, "__module__", "").startswith("foldwise") and "config" not in name
            )
            if (
                is_foldwise
                and (inspect.isfunction(each) or hasattr(each, "split"))
                and name != "plot_splits"
            ):
                yield name, of(each)


def main(which, calls, seed):
    resource.setrlimit(resource.RLIMIT_AS, (5 << 30, 5 << 30))
    warnings.simplefilter("ignore")
    # Long work is no hang, if Ctrl-C stops it.
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    # A list refuses a position with an IndexError.
    ordinary = ORDINARY + (IndexError,) * (which == "extension")
    for name, run in {"extension": list_extension_calls, "public": list_public_calls}[which]():
        faults = set()
        for attempt in range(int(calls)):
            rng = random.Random(f"{name} {seed} {attempt}")
            faulthandler.dump_traceback_later(30, exit=True)
            try:
                signal.alarm(1)
                run(
                    rng,
                    rng.choice([0, 1, 2, 9, 12, 70, 600, 40_000 if which == "extension" else 20]),
                )
            except (*ordinary, KeyboardInterrupt):
                pass
            except Exception as error:
                if type(error) not in faults:
                    print(name, attempt, repr(error)[:200], flush=True)
                faults.add(type(error))
            signal.alarm(0)
            _core.set_process_threads(0), _core.set_local_threads(None)
    faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    main(*sys.argv[1:])
