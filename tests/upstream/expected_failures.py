"""scikit-learn's tests that must fail on foldwise: by file, a pattern of names and the reason."""

WORDING = "asserts scikit-learn's own words for a message"

EXPECTED_FAILURES = {
    "test_split.py": {
        r"test_2d_y": WORDING,
        r"test_nested_cv": "passes groups to a StratifiedKFold that cuts them",
    },
    "test_validation.py": {
        r"test_permutation_test_score_warns_when_y_constant_within_groups": (
            "expects a useless shuffle within groups, where we shuffle between them"
        ),
        r"test_learning_curve_some_failing_fits_warning": (
            "expects fits to fail on the first rows of a sorted y, which we stratify"
        ),
    },
    "test_search.py": {
        r"test_(grid_search_pipeline_steps|search_callbacks_(prop|receive)\w*\[search[01])": (
            "picks a best candidate by R2, although y is constant in every test fold"
        ),
        r"test_search_cv_verbose_3\[True\]": WORDING,
        r"test_(unsupported_sample_weight_scorer|search_cv_results_none_param)": (
            "picks a best candidate although every score is NaN"
        ),
    },
    "test_classification.py": {
        r"test_(prf_warnings|(recall|precision|fscore)_warnings\[warn\])": WORDING,
        r"test_classification_report_zero_division_warning\[warn\]": WORDING,
        r"test_confusion_matrix_dtype": "expects integer weights to overflow, which we refuse",
    },
}
