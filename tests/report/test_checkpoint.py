"""A checkpoint resumes, and never gives a stale result."""

import functools
import importlib
import linecache
import subprocess
import sys
import textwrap

import numpy as np
import pytest
import sklearn
from sklearn import model_selection
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer, r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import ExtraTreeRegressor

import foldwise

X = np.random.default_rng(0).random((42, 4))
y = X @ [1, 2, 3, 4]
CV = model_selection.KFold(3)


def evaluate_scores(model, checkpoint, features=X, scoring="r2"):
    report = foldwise.evaluate(model, features, y, cv=CV, scoring=scoring, checkpoint=checkpoint)
    return np.array(report.scores()["score"])


def assert_scores_are_current(model, checkpoint, features=X):
    """Compare with scikit-learn, and return the scores."""
    actual = evaluate_scores(model, checkpoint, features)
    expected = model_selection.cross_val_score(model, features, y, cv=CV)
    np.testing.assert_allclose(actual, expected, rtol=1e-9)
    return actual


class CountingRegressor(RegressorMixin, BaseEstimator):
    fit_count = 0

    def __init__(self, alpha=1):
        self.alpha = alpha

    def fit(self, X, y):
        CountingRegressor.fit_count += 1
        self.model_ = Ridge(self.alpha).fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


def count_fits(models, checkpoint):
    initial_count = CountingRegressor.fit_count
    evaluate_scores(models, checkpoint)
    return CountingRegressor.fit_count - initial_count


def test_complete_resume_costs_one_fit_per_model(tmp_path):
    models = {"weak": CountingRegressor(0.1), "strong": CountingRegressor(9)}
    assert count_fits(models, tmp_path) == 2 * 3
    assert count_fits(models, tmp_path) == 2
    assert count_fits(models | {"added": CountingRegressor(3)}, tmp_path) == 2 + 3


def test_version_1_directory_is_left_intact_and_recomputed(tmp_path):
    assert_scores_are_current(CountingRegressor(), tmp_path)
    (directory,) = tmp_path.glob("v2-*")
    directory = directory.rename(tmp_path / directory.name.replace("v2-", "v1-"))

    def read_files():
        return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}

    expected_files = read_files()
    assert count_fits(CountingRegressor(), tmp_path) == 3
    assert read_files() == expected_files != {}
    assert len(list(tmp_path.glob("v2-*"))) == 1


def test_changed_library_version_is_recomputed(tmp_path, monkeypatch):
    count_fits(CountingRegressor(), tmp_path)
    monkeypatch.setattr(sklearn, "__version__", sklearn.__version__ + "1")
    assert count_fits(CountingRegressor(), tmp_path) == 3


SCRIPT = """
import os, signal, sys
import numpy as np, pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import ExtraTreeRegressor
import foldwise

directory, crash_at, fit_count = sys.argv[1], int(sys.argv[2]), 0

class CrashingEstimator(ExtraTreeRegressor):
    def fit(self, X, y):
        global fit_count
        fit_count += 1
        if fit_count == crash_at:
            os.kill(os.getpid(), signal.SIGTERM)
        return super().fit(X, y)

X = pd.DataFrame(np.random.default_rng(0).random((60, 3)), columns=list("abc")).assign(d="text")
select_columns = FunctionTransformer(lambda X: X[["a", "b"]])
model = make_pipeline(select_columns, CrashingEstimator(random_state={seed}))
report = foldwise.evaluate(model, X, X.a + X.c, checkpoint=directory or None)
print(fit_count, report.scores(), report.predictions()["y_pred"].tolist())
"""


def run_script(script, checkpoint, crash_at=0):
    """Return the number of fits and the printed results."""
    command = [sys.executable, script, checkpoint, str(crash_at)]
    process = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert (process.returncode == 0) == (crash_at == 0), process.stderr
    fit_count, _, results = process.stdout.partition(" ")
    return int(fit_count or 0), results


def test_killed_run_resumes_and_refits_a_damaged_file(tmp_path):
    script, checkpoint = tmp_path / "script.py", tmp_path / "checkpoint"
    script.write_text(SCRIPT.format(seed=0))
    run_script(script, checkpoint, crash_at=11)
    damaged = next(checkpoint.glob("v2-*/*.fit"))
    damaged.write_bytes(damaged.read_bytes()[:-9])
    # Of 25 fits, 15 are missing, one is damaged, and one verifies the checkpoint.
    assert run_script(script, checkpoint) == (17, run_script(script, "")[1])


def test_unseeded_model_resumes(tmp_path):
    # Other tests seed the global generator, so this needs new processes.
    script, checkpoint = tmp_path / "script.py", tmp_path / "checkpoint"
    script.write_text(SCRIPT.format(seed=None))
    fit_count, results = run_script(script, checkpoint)
    assert fit_count == 25
    assert run_script(script, checkpoint) == (1, results)


def test_changed_global_seed_is_recomputed(tmp_path):
    model = ExtraTreeRegressor(max_depth=2)
    for seed in (1, 2, 2, 1):
        np.random.seed(seed)
        expected = model_selection.cross_val_score(model, X, y, cv=CV)
        np.random.seed(seed)
        np.testing.assert_allclose(evaluate_scores(model, tmp_path), expected, rtol=1e-9)


def make_scaled_model(factor):
    return make_pipeline(FunctionTransformer(lambda X: X * factor), Ridge())


@pytest.mark.parametrize("cv", [None, foldwise.LeaveOneOut()], ids=["default", "LeaveOneOut"])
@pytest.mark.parametrize(
    "change",
    [
        {},
        {"X": X[:12][::-1]},
        {"y": X[:12, 1]},
        {"models": {"m": make_scaled_model(2)}},
        {"models": {"m": Ridge()}},
        {"models": {"m": foldwise.GridSearchCV(Ridge(), {"alpha": [1, 2]}, cv=2)}},
        {"sample_weight": X[:12, 1]},
        {"random_state": 1},
        {"scoring": {"mean_absolute_error": make_scorer(lambda y, p: y.max())}, "cv": 2},
    ],
    ids=lambda change: "-".join(change) or "nothing",
)
def test_results_after_changed_arguments_equal_a_fresh_run(tmp_path, cv, change):
    arguments = {
        "models": {"m": make_scaled_model(1)},
        "X": X[:12],
        "y": X[:12, 0],
        "cv": cv,
        "scoring": "neg_mean_absolute_error",
    }
    foldwise.evaluate(**arguments, checkpoint=tmp_path)
    first, resumed = (
        foldwise.evaluate(**arguments | change, checkpoint=tmp_path) for _ in range(2)
    )
    fresh = foldwise.evaluate(**arguments | change)
    for report in (first, resumed):
        np.testing.assert_equal(report.predictions(), fresh.predictions())
        np.testing.assert_equal(report.scores(), fresh.scores())
    assert resumed.summary()["seconds"] == pytest.approx(first.summary()["seconds"])


@pytest.fixture
def import_project(tmp_path, monkeypatch):
    """Return a function that writes a package, imports it anew, and returns its main module."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def unload_modules():
        for name in [name for name in sys.modules if name.partition(".")[0] == "user_project"]:
            del sys.modules[name]
        linecache.clearcache()

    def write_and_import(main_source, settings_source="", parent_name="src"):
        package = tmp_path / parent_name / "user_project"
        package.mkdir(parents=True, exist_ok=True)
        (package / "__init__.py").write_text('__version__ = "1.0"')
        (package / "settings.py").write_text(settings_source)
        (package / "main.py").write_text(textwrap.dedent(main_source))
        unload_modules()
        monkeypatch.syspath_prepend(package.parent)
        return importlib.import_module("user_project.main")

    yield write_and_import
    unload_modules()


# Each defines `select(X)`, which keeps the first {count} columns.
SELECTOR_SOURCES = {
    "literal": "def select(X): return X[:, :{count}]",
    "global": """
        COUNT = {count}
        def select(X): return X[:, :COUNT]""",
    "cached function": """
        import functools
        @functools.cache
        def get_count(): return {count}
        def select(X): return X[:, :get_count()]""",
    "function attribute": """
        def select(X): return X[:, :select.count]
        select.count = {count}""",
    "class attribute": """
        class Selector:
            count = {count}
            def __call__(self, X): return X[:, :self.count]
        select = Selector()""",
    "method named like a local": """
        class Selector:
            def __call__(self, X): return X[:, self.columns()]
            def columns(self):
                columns = []
                columns.extend(range({count}))
                return columns
        select = Selector()""",
    "import in function": """
        def select(X):
            from user_project.settings import COUNT
            return X[:, :COUNT]""",
    "getattr on module": """
        from user_project import settings
        def select(X): return X[:, :getattr(settings, "COUNT")]""",
    "submodule attribute": """
        import user_project.settings
        def select(X): return X[:, :user_project.settings.COUNT]""",
    "imported constant": """
        from .settings import COUNT
        def select(X): return X[:, :COUNT]""",
}


def make_selecting_model(select):
    return make_pipeline(FunctionTransformer(select), CountingRegressor())


@pytest.mark.parametrize("parent_name", ["src", "site-packages"])
@pytest.mark.parametrize("name", SELECTOR_SOURCES)
def test_edited_code_is_recomputed_and_unchanged_code_resumes(
    import_project, tmp_path, name, parent_name
):
    def build_model(count):
        source = SELECTOR_SOURCES[name].format(count=count)
        return make_selecting_model(import_project(source, f"COUNT = {count}", parent_name).select)

    checkpoint = tmp_path / "checkpoint"
    original_scores = assert_scores_are_current(build_model(1), checkpoint)
    assert (assert_scores_are_current(build_model(3), checkpoint) != original_scores).all()
    assert count_fits(build_model(3), checkpoint) == 1


@pytest.mark.parametrize("first_test_row", [0, 14, 28])
def test_edit_that_affects_only_one_split_is_recomputed(import_project, tmp_path, first_test_row):
    # Refitting another split reproduces its stored result, so only the key can detect this edit.
    source = """
        def select(X):
            return X * {factor} if len(X) == 14 and X[0, 0] == {value} else X"""
    for factor in (1, 2):
        module = import_project(source.format(factor=factor, value=X[first_test_row, 0]))
        assert_scores_are_current(make_selecting_model(module.select), tmp_path / "checkpoint")


def test_setting_assigned_at_run_time_is_recomputed(import_project, tmp_path):
    module = import_project(SELECTOR_SOURCES["submodule attribute"])
    for count in (1, 3):
        module.user_project.settings.COUNT = count
        assert_scores_are_current(make_selecting_model(module.select), tmp_path / "checkpoint")


def test_edited_data_file_is_recomputed(tmp_path):
    path = tmp_path / "column_count.txt"
    model = make_selecting_model(lambda X: X[:, : int(path.read_text())])
    for count in (1, 3):
        path.write_text(str(count))
        assert_scores_are_current(model, tmp_path / "checkpoint")


def test_metric_that_wraps_a_library_function_is_recomputed(tmp_path):
    def make_scaled_scorer(factor):
        return make_scorer(functools.wraps(r2_score)(lambda *data: factor * r2_score(*data)))

    expected = model_selection.cross_val_score(Ridge(), X, y, cv=CV)
    for factor in (1, 100):
        actual = evaluate_scores(Ridge(), tmp_path, scoring={"scaled": make_scaled_scorer(factor)})
        np.testing.assert_allclose(actual, factor * expected, rtol=1e-9)


def test_changed_mask_of_a_masked_array_is_recomputed(tmp_path):
    model = make_selecting_model(lambda X: X.filled(0))
    for threshold in (0.5, 0.8):
        assert_scores_are_current(model, tmp_path, np.ma.masked_greater(X, threshold))


def test_reading_class_annotations_does_not_prevent_resuming(tmp_path):
    class AnnotatedRegressor(CountingRegressor):
        limit: int = 1

    assert count_fits(AnnotatedRegressor(), tmp_path) == 3
    assert AnnotatedRegressor.__annotations__ == {"limit": int}
    assert count_fits(AnnotatedRegressor(), tmp_path) == 1


def test_class_with_type_parameters_resumes(tmp_path):
    def build_model(shift):
        class ShiftedRegressor[T, *Rest, **Options](CountingRegressor):
            def predict(self, X: T):
                return super().predict(X) + shift

        return ShiftedRegressor()

    assert_scores_are_current(build_model(1), tmp_path)
    assert count_fits(build_model(1), tmp_path) == 1
    assert_scores_are_current(build_model(2), tmp_path)


def test_change_that_only_late_rows_show_is_not_missed(tmp_path):
    settings, times = {"cap": 1000}, np.arange(120.0)[:, None]
    model = make_pipeline(FunctionTransformer(lambda X: np.minimum(X, settings["cap"])), Ridge())

    def get_scores(checkpoint):
        cv = foldwise.TimeSeriesSplit()
        return foldwise.evaluate(model, times, times[:, 0], cv=cv, checkpoint=checkpoint).scores()

    get_scores(tmp_path)
    settings["cap"] = 50
    np.testing.assert_equal(get_scores(tmp_path), get_scores(None))
