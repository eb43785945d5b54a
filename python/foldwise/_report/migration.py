"""Opening the reports that foldwise 0.1 pickled, which name internal classes that are gone."""

import sys
from types import ModuleType
from typing import Any, Self

import numpy as np

from .._types import Array
from .state import ReportState

_REMOVED_CLASSES = {
    "foldwise._engine.measures": ["Measure"],
    "foldwise._engine.problem": ["Problem"],
    "foldwise._engine.scoring": ["Scoring"],
    "foldwise._engine.slices": ["Params"],
    "foldwise._engine.tasks": ["Outcome"],
    "foldwise._report.criteria": ["Criterion"],
    "foldwise._report.entrant": ["Entrant"],
    "foldwise._report.layout": ["Layout"],
    "foldwise._report.statistics": ["Estimate"],
    "foldwise._sklearn": ["ScorerParts"],
}
# Version 0.1 stored a sentence. These are its distinctive words.
_LIMITATION_BY_PHRASE = {
    "one test set": "single_split",
    "by time": "time_splits",
    "of one row": "single_row_tests",
    "repeat rows": "repeated_rows",
    "leave rows out": "unused_rows",
}


class _Placeholder:
    """Holds the attributes of a pickled object, or the items of a pickled named tuple."""

    tuple_items: tuple[object, ...]

    def __new__(cls, *tuple_items: object) -> Self:
        placeholder = super().__new__(cls)
        placeholder.tuple_items = tuple_items
        return placeholder


def register_placeholder_modules() -> None:
    """Let pickle resolve the names of the removed classes."""
    for module_name, class_names in _REMOVED_CLASSES.items():
        module = ModuleType(module_name)
        vars(module).update(dict.fromkeys(class_names, _Placeholder))
        sys.modules.setdefault(module_name, module)


def migrate_from_0_1(attributes: dict[str, Any]) -> ReportState:
    """The version 1 state for the `__dict__` of a 0.1 report."""
    entrants = attributes["_entrants"]
    problem = next(iter(entrants.values())).problem
    return {
        "version": 1,
        "data": {
            "X": problem.X,
            "y": problem.y,
            "groups": problem.groups,
            "sample_weight": attributes["_weights"],
            "time_splitter": problem.by_time,
            "X_checksum": None,
        },
        "scorers": {name: each.tuple_items[0] for name, each in attributes["_criteria"].items()},
        "splits": _migrate_layout(attributes["_layout"]),
        "models": {name: _migrate_entrant(entrant) for name, entrant in entrants.items()},
    }


def _migrate_layout(layout: Any) -> dict[str, object]:
    sentence = layout.no_interval or ""
    limitations = (code for phrase, code in _LIMITATION_BY_PHRASE.items() if phrase in sentence)
    new_limitation = "two_groups" if layout.n_groups == 2 else None
    return {
        "splitter_name": layout.name,
        "row_count": layout.rows,
        "group_count": layout.n_groups,
        "test_indices": layout.tests,
        "repeat_indices": layout.repeats,
        "fold_indices": layout.folds,
        "test_to_train_ratio": layout.test_to_train,
        "distinct_split_count": layout.distinct,
        "lacks_classes": layout.lacks_classes,
        "can_pool_rankings": layout.can_rank_pooled,
        "limitation": next(limitations, new_limitation),
        "duplicate_row_count": None,
        "has_low_cardinality": False,
    }


def _migrate_entrant(entrant: Any) -> dict[str, object]:
    problem, outcomes = entrant.problem, entrant.outcomes
    return {
        "estimator": problem.estimator,
        "fit_params": problem.fit_params.others | problem.fit_params.by_row,
        "test_scores": _stack_scores([outcome.test for outcome in outcomes]),
        "train_scores": _stack_scores([outcome.train for outcome in outcomes]),
        "fit_times": np.array([outcome.fit_time for outcome in outcomes]),
        "score_times": np.array([outcome.score_time for outcome in outcomes]),
        "classes": [outcome.prediction[0] for outcome in outcomes],
        "responses": {
            method: [outcome.prediction[1][method] for outcome in outcomes]
            for method in problem.predicts_with
        },
        "best_params": [outcome.chosen for outcome in outcomes],
    }


def _stack_scores(scores: list[Any]) -> dict[str, Array]:
    return {name: np.array([each[name] for each in scores]) for name in scores[0] or ()}
