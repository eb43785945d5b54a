"""How often 95% intervals cover the true score, and equally good models are called different.

For `evaluate`, y depends alike on two halves of the columns, and two copies of a model get one half
each. For `bootstrap_interval`, the predictions come from a known distribution.
"""

import argparse
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import sklearn
from joblib import Parallel, delayed, parallel_config
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.metaestimators import available_if

import foldwise
import report
from foldwise import metrics

MIN_COVERAGE = 0.9
MAX_FALSE_DIFFERENCE_RATE = 0.07
POPULATION_ROW_COUNT = 8000
RMSE = "neg_root_mean_squared_error"


class EvaluateScenario(NamedTuple):
    model: Any
    scoring: str
    row_count: int
    group_count: int | None = None


class BootstrapScenario(NamedTuple):
    metric: Callable[..., float]
    description: str
    # Maps two arrays of standard normal values to y_true and y_pred.
    make_predictions: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
    row_count: int
    group_count: int | None = None


def predict_zero(signal: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return signal, np.zeros_like(signal)


def predict_quantity(signal: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return signal + noise, signal


def predict_label(signal: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return signal + 0.2 * noise > 0, signal > 0


def predict_rare_class(signal: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return signal > 1.75, signal + noise


EVALUATE_SCENARIOS = [
    EvaluateScenario(Ridge(), RMSE, 50),
    EvaluateScenario(Ridge(), RMSE, 2000),
    EvaluateScenario(Ridge(), "r2", 100),
    EvaluateScenario(KNeighborsRegressor(), RMSE, 200),
    *(EvaluateScenario(Ridge(), RMSE, 240, count) for count in (30, 15, 8, 5, 3)),
    *(EvaluateScenario(Ridge(), "r2", 240, count) for count in (8, 5, 3)),
    EvaluateScenario(GaussianNB(), "accuracy", 50),
    EvaluateScenario(GaussianNB(), "accuracy", 2000),
    EvaluateScenario(GaussianNB(), "roc_auc", 200),
    EvaluateScenario(DecisionTreeClassifier(random_state=0), "accuracy", 200),
    *(EvaluateScenario(GaussianNB(), "accuracy", 240, count) for count in (30, 15, 8, 5, 3)),
]
BOOTSTRAP_SCENARIOS = [
    *(
        BootstrapScenario(metrics.mean_squared_error, "a constant", predict_zero, 240, count)
        for count in (2, 3, 5, 8, 10, 15)
    ),
    *(
        BootstrapScenario(metrics.mean_squared_error, "a constant", predict_zero, count)
        for count in (10, 30, 100)
    ),
    BootstrapScenario(metrics.r2_score, "R² of 0.5", predict_quantity, 20),
    BootstrapScenario(metrics.r2_score, "R² of 0.5", predict_quantity, 240, 5),
    BootstrapScenario(metrics.accuracy_score, "94% correct", predict_label, 20),
    BootstrapScenario(metrics.accuracy_score, "94% correct", predict_label, 240, 5),
    BootstrapScenario(metrics.f1_score, "94% correct", predict_label, 50),
    BootstrapScenario(metrics.roc_auc_score, "4% positive", predict_rare_class, 240),
]


class ColumnSubsetModel(BaseEstimator):
    """`model` on three columns from `start`. A pipeline would take most of the running time."""

    def __init__(self, model: Any, start: int) -> None:
        self.model = model
        self.start = start

    def __sklearn_tags__(self) -> Any:
        return self.model.__sklearn_tags__()

    @property
    def classes_(self) -> np.ndarray:
        return self.model_.classes_

    def select_columns(self, X: np.ndarray) -> np.ndarray:
        return X[:, self.start : self.start + 3]

    def fit(self, X: np.ndarray, y: np.ndarray) -> ColumnSubsetModel:
        # `evaluate` and `clone` hand each fit its own copy of `model`.
        self.model_ = self.model.fit(self.select_columns(X), y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.model_.predict(self.select_columns(X))

    @available_if(lambda self: is_classifier(self.model))
    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.model_.predict_proba(self.select_columns(X))


def draw_normal_values(
    rng: np.random.Generator, shape: tuple[int, int], group_count: int | None, group_share: float
) -> tuple[np.ndarray, np.ndarray | None]:
    """Standard normal values and their groups, which explain `group_share` of the variance."""
    row_count = shape[0]
    groups = np.arange(row_count) * (group_count or row_count) // row_count
    group_values = np.sqrt(group_share) * rng.normal(size=shape)[groups]
    row_values = np.sqrt(1 - group_share) * rng.normal(size=shape)
    return group_values + row_values, groups if group_count else None


def draw_dataset(rng: np.random.Generator, scenario: EvaluateScenario) -> tuple[Any, Any, Any]:
    values, groups = draw_normal_values(rng, (scenario.row_count, 7), scenario.group_count, 0.5)
    y = values @ [1, 0.5, 0.25, 1, 0.5, 0.25, 1]
    return values[:, :6], y > 0 if is_classifier(scenario.model) else y, groups


@sklearn.config_context(assume_finite=True, skip_parameter_validation=True)
def run_evaluate_trial(seed: int, scenario: EvaluateScenario) -> tuple[float, ...]:
    """The limits, the true scores of a fold's model and of the refit, and the p-value."""
    model, scoring, row_count, group_count = scenario
    rng = np.random.default_rng([seed, row_count, row_count // (group_count or row_count)])
    X, y, groups = draw_dataset(rng, scenario)
    models = {"left": ColumnSubsetModel(model, 0), "right": ColumnSubsetModel(model, 3)}
    result = foldwise.evaluate(
        models, X, y, scoring=scoring, groups=groups, random_state=seed, n_jobs=1
    )
    summary, index = result.summary(), result.models.index("left")

    fold_count = min(5, group_count or 5)
    train_size = row_count - row_count // fold_count
    fold_model = clone(models["left"]).fit(X[:train_size], y[:train_size])
    X_new, y_new, _ = draw_dataset(rng, EvaluateScenario(model, scoring, POPULATION_ROW_COUNT))
    scorer = metrics.get_scorer(scoring)
    sign = -1 if scoring.startswith("neg_") else 1
    true_scores = [sign * scorer(each, X_new, y_new) for each in (fold_model, result.refit("left"))]
    p_value = result.compare("left", "right").p_value
    return summary["low"][index], summary["high"][index], *true_scores, p_value


def draw_predictions(rng: np.random.Generator, scenario: BootstrapScenario) -> tuple[Any, Any, Any]:
    values, groups = draw_normal_values(rng, (scenario.row_count, 2), scenario.group_count, 0.9)
    return *scenario.make_predictions(*values.T), groups


def run_bootstrap_trial(seed: int, scenario: BootstrapScenario) -> tuple[float, float]:
    y_true, y_pred, groups = draw_predictions(np.random.default_rng(seed), scenario)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "There is no interval")
        interval = metrics.bootstrap_interval(
            scenario.metric, y_true, y_pred, groups=groups, random_state=seed
        )
    return interval.low, interval.high


def run_trials(run_trial: Callable[..., Any], scenario: Any, trial_count: int) -> np.ndarray:
    """One row per returned value, and one column per trial."""
    trials = (delayed(run_trial)(seed, scenario) for seed in range(trial_count))
    return np.array(Parallel()(trials)).T


def format_rate(rate: float, meets_target: bool = True) -> str:
    return f"{rate:.1%}" if meets_target else f"{rate:.1%} **missed**"


def format_coverage(low: np.ndarray, high: np.ndarray, truth: Any, target: float) -> str:
    """Among the trials that gave an interval."""
    has_interval = ~np.isnan(low)
    if not has_interval.any():
        return "withheld"
    coverage = ((low <= truth) & (truth <= high))[has_interval].mean()
    return format_rate(coverage, coverage >= target)


def format_size(scenario: EvaluateScenario | BootstrapScenario) -> str:
    suffix = f" in {scenario.group_count} groups" if scenario.group_count else ""
    return f"{scenario.row_count:,}{suffix}"


def simulate_evaluate(scenario: EvaluateScenario, trial_count: int) -> list[str]:
    low, high, fold_scores, refit_scores, p_values = run_trials(
        run_evaluate_trial, scenario, trial_count
    )
    false_difference_rate = (p_values < 0.05).mean()
    return [
        type(scenario.model).__name__,
        scenario.scoring.removeprefix("neg_"),
        format_size(scenario),
        format_coverage(low, high, fold_scores.mean(), MIN_COVERAGE),
        format_coverage(low, high, refit_scores, 0),
        format_rate(false_difference_rate, false_difference_rate <= MAX_FALSE_DIFFERENCE_RATE),
    ]


def simulate_bootstrap(scenario: BootstrapScenario, trial_count: int) -> list[str]:
    low, high = run_trials(run_bootstrap_trial, scenario, trial_count)
    population = scenario._replace(row_count=10**6, group_count=None)
    y_true, y_pred, _ = draw_predictions(np.random.default_rng(trial_count), population)
    return [
        scenario.metric.__name__,
        scenario.description,
        format_size(scenario),
        format_coverage(low, high, scenario.metric(y_true, y_pred), MIN_COVERAGE),
        format_rate(np.isnan(low).mean()),
    ]


# By the name of the table's markers in the page.
TABLES = {
    "coverage": (
        ["model", "metric", "rows", "holds the average", "holds the refit", "called different"],
        simulate_evaluate,
        EVALUATE_SCENARIOS,
    ),
    "bootstrap-coverage": (
        ["metric", "predictions", "rows", "holds the true score", "withheld"],
        simulate_bootstrap,
        BOOTSTRAP_SCENARIOS,
    ),
}


def format_table_row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--jobs", type=int, default=-1, help="the number of worker processes")
    parser.add_argument("--table", choices=TABLES, help="simulate only this table")
    parser.add_argument("--write", action="store_true", help="update docs/comparing.md")
    arguments = parser.parse_args()
    for name in [arguments.table] if arguments.table else TABLES:
        headers, simulate, scenarios = TABLES[name]
        alignments = ["---"] * 2 + ["---:"] * (len(headers) - 2)
        lines = [format_table_row(headers), format_table_row(alignments)]
        for scenario in scenarios:
            with parallel_config(n_jobs=arguments.jobs):
                lines.append(format_table_row(simulate(scenario, arguments.trials)))
            print(lines[-1], flush=True)
        if arguments.write:
            report.write_lines("comparing.md", name, lines)


if __name__ == "__main__":
    main()
