"""What `evaluate` found."""

from collections.abc import Iterable, Mapping
from math import nan
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator

from .._data.dataset import Dataset, SampleParams
from .._engine import Candidate, refit_estimator
from .._errors import ArgumentError
from .._inputs.containers import count_rows, get_library
from .._inputs.labels import encode_classes
from .._tables import as_html, as_text
from .._types import Array
from ..metrics._bootstrap import Interval
from . import formatting, plots
from .analysis import Analysis
from .checksum import compute_checksum
from .migration import migrate_from_0_1, register_placeholder_modules
from .model_result import ModelResult, is_binary
from .state import FilePath, ReportState, check_state_version, read_pickle, write_state

type Columns = dict[str, list[Any]]


class Comparison(NamedTuple):
    """The first model's figure less the second's, with a 95% interval and a two-sided p-value."""

    difference: float
    low: float
    high: float
    p_value: float
    metric: str
    # Why the interval is NaN, if it is.
    note: str | None = None


class Report:
    """The result of `evaluate`. Print it to read it.

    Errors are positive throughout, under their names without "neg_". The tables are dicts of
    columns, for `pd.DataFrame` or `pl.DataFrame`. A `model` or `metric` left out means the best
    model, or the deciding metric.

    Attributes
    ----------
    best : str
        The name of the model with the best mean.
    models : list of str
        All the names, best first.
    metric : str
        The metric that decides: the first that is defined.
    """

    __module__ = "foldwise"

    def __new__(cls, state: ReportState | None = None) -> Self:
        # Only a 0.1 pickle passes no state. It does so before it names any removed class.
        if state is None:
            register_placeholder_modules()
        return super().__new__(cls)

    def __init__(self, state: ReportState) -> None:
        check_state_version(state)
        self._state = state
        self._analysis = Analysis(state)
        self.metric = self._analysis.deciding_metric
        self.models = list(self._analysis.ranking)
        self.best = self.models[0]

    def __reduce__(self) -> tuple[type[Self], tuple[ReportState]]:
        return type(self), (self._state,)

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        """Only a 0.1 pickle calls this."""
        Report.__init__(self, migrate_from_0_1(attributes))

    def save(self, path: FilePath) -> None:
        """Write the report to a file that later releases can load. It includes X and y, for
        `refit`. An existing file is replaced only once the new one is complete."""
        write_state(self._state, path)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read a report that `save` or `pickle` wrote. Loading can run code, so load only files
        that you trust."""
        content = read_pickle(path)
        return content if isinstance(content, cls) else cls(content)

    def _resolve_model(self, name: str | None) -> str:
        if name is not None and name not in self.models:
            raise ArgumentError(f"There is no model {name!r}; the report has {self.models}.")
        return self.best if name is None else name

    def _resolve_metric(self, name: str | None) -> str:
        if name is None:
            return self.metric
        metrics = list(self._analysis.metrics)
        for candidate in (name, str(name).removeprefix("neg_")):
            if candidate in metrics:
                return candidate
        raise ArgumentError(f"There is no metric {name!r}; the report has {metrics}.")

    def _get_result(self, model: str | None) -> ModelResult:
        return self._analysis.results[self._resolve_model(model)]

    def _list_model_metric_pairs(self) -> list[tuple[str, str]]:
        return [(model, metric) for model in self.models for metric in self._analysis.metrics]

    def summary(self) -> Columns:
        """For each model and metric: `mean`, its 95% interval from `low` to `high`, the mean
        `train` score, and the `seconds` that the model took in all."""
        rows = []
        for model, metric in self._list_model_metric_pairs():
            estimate = self._analysis.estimates[model, metric]
            train = float(self._analysis.get_train_scores(model, metric).mean())
            seconds = self._analysis.results[model].total_seconds
            rows.append((model, metric, estimate.mean, estimate.low, estimate.high, train, seconds))
        return _transpose_rows("model metric mean low high train seconds", rows)

    def scores(self) -> Columns:
        """For each model, metric, `repeat` and `fold`: the test `score` and the `train` score."""
        analysis = self._analysis
        rows: list[tuple[object, ...]] = []
        for model, metric in self._list_model_metric_pairs():
            split_rows = zip(
                analysis.splits.repeat_indices.tolist(),
                analysis.splits.fold_indices.tolist(),
                analysis.get_test_scores(model, metric).tolist(),
                analysis.get_train_scores(model, metric).tolist(),
                strict=True,
            )
            rows += [(model, metric, *row) for row in split_rows]
        return _transpose_rows("model metric repeat fold score train", rows)

    def predictions(self) -> dict[str, Array]:
        """Every out-of-fold prediction: `model`, `row` (a position), `repeat`, `fold`, `y_true`
        and `y_pred`; and `y_score`, for the greater of two classes, if the models have one. With
        several outputs, their columns are numbered."""
        splits = self._analysis.splits
        y_true = self._get_dense_y_true()
        shared_columns = {
            "row": splits.concatenate_test_indices(),
            "repeat": np.repeat(splits.repeat_indices, splits.test_sizes),
            "fold": np.repeat(splits.fold_indices, splits.test_sizes),
            **_split_outputs("y_true", y_true),
        }
        tables = []
        for model in self.models:
            result = self._get_result(model)
            table = {"model": np.full(len(y_true), model, object)} | shared_columns
            table |= _split_outputs("y_pred", result.concatenate_predictions())
            scores = result.concatenate_binary_scores(self._analysis.data["y"])
            if scores is not None:
                table["y_score"] = scores
            tables.append(table)
        missing = np.full(len(y_true), nan)
        return {
            name: np.concatenate([table.get(name, missing) for table in tables])
            for name in max(tables, key=len)
        }

    def _get_dense_y_true(self) -> Array:
        y_true = self._analysis.y_true
        return np.asarray(y_true.toarray() if get_library(y_true) == "scipy" else y_true)

    def compare(self, a: str, b: str, metric: str | None = None) -> Comparison:
        """The paired difference `a` - `b`. For an error, a negative one favors `a`. The p-value
        is for this one question, and is not adjusted."""
        metric = self._resolve_metric(metric)
        difference, low, high, p_value, reason = self._analysis.compare_models(
            self._resolve_model(a), self._resolve_model(b), metric
        )
        note = None if reason is None else formatting.REASONS[reason]
        return Comparison(difference, low, high, p_value, metric, note)

    def pooled(self) -> Columns:
        """For each model and metric, its `value` over all the out-of-fold predictions at once.
        Where that would mislead, it is NaN and `note` says why."""
        rows = []
        for model, metric in self._list_model_metric_pairs():
            note = ""
            if not self._analysis.metrics[metric].is_poolable:
                note = formatting.NOT_POOLABLE
            elif self._analysis.is_pooling_biased(metric):
                note = formatting.BIASED_RANKING
            rows.append((model, metric, self._analysis.compute_pooled_score(model, metric), note))
        return _transpose_rows("model metric value note", rows)

    def best_params(self, model: str | None = None) -> list[dict[str, Any]]:
        """The parameters that a search chose in each split."""
        best_params = self._get_result(model).best_params
        if None in best_params:
            raise ValueError(
                f"Model {self._resolve_model(model)!r} is not a search: it has no best_params_."
            )
        return [dict(params or {}) for params in best_params]

    def refit(self, model: str | None = None) -> BaseEstimator:
        """A new copy of the model, fitted on all the rows with their weights and groups."""
        result, data = self._get_result(model), self._analysis.data
        checksum = data["X_checksum"]
        if checksum is not None and checksum != compute_checksum(data["X"]):
            raise ValueError(
                "X was modified in place after evaluate, so refit would train on other data than "
                "the report describes. Pass a copy of X to evaluate."
            )
        dataset = Dataset(
            data["X"],
            data["y"],
            data["groups"],
            count_rows("X", data["X"]),
            SampleParams(result.fit_params),
            splitter=data["time_splitter"],
        )
        return refit_estimator(Candidate(result.estimator), dataset)

    def plot(
        self,
        metric: str | None = None,
        *,
        held_out: float | Interval | Mapping[str, float | Interval] | None = None,
        ax: Any = None,
    ) -> Any:
        """Draw each model's scores, mean and interval, and return the matplotlib axes. `held_out`
        is the best model's score on other rows, or a dict of such scores by name."""
        analysis, metric = self._analysis, self._resolve_metric(metric)
        sign = analysis.metrics[metric].sign
        if not isinstance(held_out, Mapping):
            held_out = {} if held_out is None else {self.best: held_out}
        held_out_scores = {}
        for model, value in held_out.items():
            score = value.estimate if isinstance(value, Interval) else value
            # An error may come from a scorer, which negates it.
            held_out_scores[self._resolve_model(model)] = abs(score) if sign < 0 else score
        scores = {
            model: (analysis.get_test_scores(model, metric), analysis.estimates[model, metric])
            for model in self.models
        }
        label = formatting.format_metric_label(metric, sign)
        return plots.plot_scores(scores, held_out_scores, label, ax)

    def _select_plot_data(self, model: str | None, y_pred: Array) -> plots.PlotData:
        """The first repeat if it tests every row, and otherwise all the splits."""
        splits, weights = self._analysis.splits, self._analysis.test_weights
        y_true = self._get_dense_y_true()
        if y_true.size != len(y_true):
            raise ValueError(f"This plot requires a y of one column; got {y_true.shape[1]}.")
        tests_every_row = splits.test_sizes[splits.repeat_indices == 0].sum() == splits.row_count
        rows = slice(splits.row_count if tests_every_row else None)
        return plots.PlotData(
            self._resolve_model(model),
            "out of fold" if tests_every_row else f"over all {splits.split_count} test sets",
            y_true.ravel()[rows],
            y_pred.ravel()[rows],
            None if weights is None else weights[rows],
        )

    def plot_confusion(self, model: str | None = None, **options: Any) -> Any:
        """The out-of-fold `ConfusionMatrixDisplay`, which takes the `options`."""
        y_pred = self._get_result(model).concatenate_predictions()
        return plots.plot_confusion(self._select_plot_data(model, y_pred), options)

    def plot_roc(
        self, model: str | None = None, *, pos_label: object = None, **options: Any
    ) -> Any:
        """The out-of-fold `RocCurveDisplay`, which takes the `options`. It is the curve of the
        class `pos_label`, by default the greater of the two."""
        y = self._analysis.data["y"]
        if not self._analysis.splits.can_pool_rankings:
            raise ValueError(formatting.BIASED_RANKING)
        if not is_binary(y):
            raise ValueError("plot_roc requires a y of two classes.")
        classes = encode_classes("y", y).classes()
        if pos_label is not None and pos_label not in classes:
            raise ArgumentError(f"pos_label={pos_label!r} is not one of the classes, {classes}.")
        class_index = 1 if pos_label is None else classes.index(pos_label)
        scores = self._get_result(model).concatenate_binary_scores(y, class_index)
        if scores is None:
            raise ValueError(
                "plot_roc requires a classifier with decision_function or predict_proba."
            )
        return plots.plot_roc(self._select_plot_data(model, scores), classes[class_index], options)

    def plot_predictions(self, model: str | None = None, **options: Any) -> Any:
        """The out-of-fold `PredictionErrorDisplay`, which takes the `options`."""
        y_pred = self._get_result(model).concatenate_predictions()
        return plots.plot_predictions(self._select_plot_data(model, y_pred), options)

    def __repr__(self) -> str:
        heading, columns, remarks = formatting.build_page(self._analysis)
        return "\n".join([heading, "", as_text(columns), "", *map(formatting.wrap_remark, remarks)])

    def _repr_html_(self) -> str:
        heading, columns, remarks = formatting.build_page(self._analysis)
        return as_html(columns, [heading], remarks)


def _transpose_rows(names: str, rows: Iterable[tuple[object, ...]]) -> Columns:
    return dict(zip(names.split(), map(list, zip(*rows, strict=True)), strict=True))


def _split_outputs(name: str, values: Array) -> dict[str, Array]:
    """One column per output, numbered if there are several."""
    columns = values.reshape(len(values), -1).T
    if len(columns) == 1:
        return {name: columns[0]}
    return {f"{name}_{index}": column for index, column in enumerate(columns)}
