"""From result tables to `cv_results_`."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.stats import rankdata

from .._data.split_data import Subset
from .._engine import ResultTable
from .._sklearn_compat import iter_param_columns
from .._types import Array, Params


def get_defined_scores(table: ResultTable, subset: Subset) -> dict[str, Array]:
    """By name, the scores on those splits where the metric is defined."""
    scores = table.get_scores(subset)
    for name, reasons in table.get_undefined_splits(subset).items():
        if len(reasons) < table.split_count:
            scores[name] = np.delete(scores[name], list(reasons), axis=1)
    return scores


def format_cv_results(
    tables: Sequence[ResultTable],
    settings: Sequence[Params],
    extra_columns: Mapping[str, Sequence[object]],
    has_train_scores: bool,
) -> Params:
    """The rows of all the `tables` in turn, in scikit-learn's layout."""
    results: Params = {name: np.asarray(values) for name, values in extra_columns.items()}

    def add_statistics(key: str, blocks: Sequence[Array]) -> None:
        results[f"mean_{key}"] = np.concatenate([block.mean(axis=1) for block in blocks])
        # An infinite score has no spread.
        with np.errstate(invalid="ignore"):
            results[f"std_{key}"] = np.concatenate([block.std(axis=1) for block in blocks])

    add_statistics("fit_time", [table.get_fit_times() for table in tables])
    add_statistics("score_time", [table.get_score_times() for table in tables])
    results |= iter_param_columns(settings)
    results["params"] = list(settings)
    subsets = {"test": Subset.TEST} | ({"train": Subset.TRAIN} if has_train_scores else {})
    scores = {key: [table.get_scores(each) for table in tables] for key, each in subsets.items()}
    defined = {key: [get_defined_scores(t, each) for t in tables] for key, each in subsets.items()}
    for name in scores["test"][0]:
        for prefix in subsets:
            key = f"{prefix}_{name}"
            by_split = np.concatenate([each[name] for each in scores[prefix]]).T
            results |= {f"split{index}_{key}": column for index, column in enumerate(by_split)}
            add_statistics(key, [each[name] for each in defined[prefix]])
            if prefix == "test":
                results[f"rank_{key}"] = _rank_scores(results[f"mean_{key}"])
    return results


def _rank_scores(means: Array) -> Array:
    """The best has rank 1, and NaN ranks last."""
    is_missing = np.isnan(means)
    ranks = np.full(len(means), np.count_nonzero(~is_missing) + 1, np.int32)
    ranks[~is_missing] = rankdata(-means[~is_missing], method="min")
    return ranks
