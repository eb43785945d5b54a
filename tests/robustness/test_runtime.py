"""Imports, threads, forks, memory and settings."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import foldwise
from foldwise import _core
from support import run_python


def test_scripts_import_nothing_heavy():
    loaded = run_python("""
        import sys, numpy as np, foldwise
        y = np.arange(20) % 2
        foldwise.train_test_split(y, stratify=y, random_state=0)
        foldwise.shuffle(y, random_state=0), foldwise.permutation(3, 0)
        foldwise.assign_folds(20, stratify=y)
        print({"sklearn", "scipy", "pandas", "numpy.random"} & set(sys.modules))
    """)
    assert loaded == "set()"


def test_every_public_name_loads():
    assert all(getattr(foldwise, name) is not None for name in foldwise.__all__)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_can_use_threads():
    status = run_python("""
        import os, signal, numpy as np, foldwise
        foldwise.set_config(n_threads=2)
        y = np.arange(2_000_000) % 7
        expected = foldwise.assign_folds(len(y), stratify=y)
        if os.fork() == 0:
            signal.alarm(30)
            os._exit(int((foldwise.assign_folds(len(y), stratify=y) != expected).any()))
        print(os.wait()[1])
    """)
    assert status == "0"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("name", ["KFold", "StratifiedKFold", "GroupKFold", "StratifiedGroupKFold"])
def test_working_memory_is_under_six_bytes_a_row(name):
    peak = run_python(f"""
        import re, numpy as np, foldwise
        def kilobytes(field):
            return int(re.search(field + r":\\s+(\\d+)", open("/proc/self/status").read())[1])
        rows = 10_000_000
        y, groups = np.arange(rows) % 10, np.arange(rows) // 100 if "Group" in "{name}" else None
        cv = foldwise.{name}(shuffle=True, random_state=0)
        open("/proc/self/clear_refs", "w").write("5")
        before = kilobytes("VmRSS")
        for split in cv.split(y, y, groups):
            del split
        print((kilobytes("VmHWM") - before) * 1024 / rows)
    """)
    assert 8 < float(peak) < 8 + 6


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_split_does_not_make_the_allocator_retain_freed_memory():
    retained_megabytes = run_python(r"""
        import re, numpy as np, foldwise
        def get_resident_megabytes():
            return int(re.search(r"VmRSS:\s+(\d+)", open("/proc/self/status").read())[1]) // 1024
        foldwise.train_test_split(np.arange(30_000))
        baseline = get_resident_megabytes()
        arrays = [np.ones(10 << 17) for _ in range(20)]
        del arrays[:-1]
        print(get_resident_megabytes() - baseline)
    """)
    assert int(retained_megabytes) < 30


@pytest.mark.skipif(
    not os.path.exists("/sys/kernel/mm/transparent_hugepage"), reason="needs huge pages"
)
def test_numpys_huge_page_opt_out_is_honored(monkeypatch):
    monkeypatch.setenv("NUMPY_MADVISE_HUGEPAGE", "0")
    advised_mapping_count = run_python("""
        import re, numpy as np, foldwise
        folds = foldwise.KFold(shuffle=True).split(range(10_000_000))
        next(folds)
        print(len(re.findall("VmFlags:.* hg", open("/proc/self/smaps").read())))
    """)
    assert advised_mapping_count == "0"


@pytest.mark.parametrize("retain", [lambda rows: rows, lambda rows: rows[5:], memoryview])
def test_later_splits_do_not_overwrite_retained_indices(retain):
    splits = foldwise.KFold(20, shuffle=True).split(range(400_000))
    retained = [(retain(test), np.array(retain(test))) for _, test in splits]
    assert all(np.array_equal(actual, expected) for actual, expected in retained)


def test_index_buffers_are_reused_unless_altered():
    def get_address(indices):
        return indices.ctypes.data

    first = foldwise.permutation(77_777, 0)
    address = get_address(first)
    del first
    second = foldwise.permutation(77_777, 0)
    assert get_address(second) == address
    second.base.flags.writeable = False
    del second
    assert foldwise.permutation(77_777, 0).flags.writeable


def test_python_threads_share_the_kernels():
    y = np.arange(500_000) % 7

    def folds(seed):
        return foldwise.assign_folds(len(y), stratify=y, shuffle=True, random_state=seed)

    with ThreadPoolExecutor(8) as pool:
        assert all(
            map(np.array_equal, pool.map(folds, range(16)), map(folds, range(16)), strict=True)
        )


def test_too_many_rows_are_rejected_at_once():
    with pytest.raises(ValueError, match="limit is 4294967295"):
        next(foldwise.KFold().split(np.empty((2**32, 0))))


def test_a_context_overrides_the_process_in_one_thread():
    foldwise.set_config(n_threads=5)
    try:
        with foldwise.config_context(n_threads=3), ThreadPoolExecutor(1) as pool:
            assert (_core.thread_limit(), pool.submit(_core.thread_limit).result()) == (3, 5)
        assert (_core.thread_limit(), foldwise.get_config()["n_threads"]) == (5, 5)
    finally:
        foldwise.set_config(n_threads=None)


def test_omp_num_threads_is_honored(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert run_python("from foldwise import _core; print(_core.thread_limit())") == "1"


@pytest.mark.parametrize("settings", [{"n_threads": 0}, {"n_threads": 1.5}, {"threads": 2}])
def test_bad_settings_change_nothing(settings):
    with pytest.raises(TypeError, match="threads"):
        foldwise.set_config(**settings)
    assert foldwise.get_config()["n_threads"] is None
