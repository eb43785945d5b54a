"""Draws the pictures of choosing.md."""

from pathlib import Path

import numpy as np
from matplotlib import pyplot

import foldwise as fw

rng, ROWS = np.random.default_rng(0), np.arange(60)
CLASSES = np.repeat([0, 1, 2], [12, 18, 30])
GROUPS = np.repeat(np.arange(12), [3, 5, 4, 8, 4, 6, 3, 7, 5, 6, 4, 5])
LABELS = rng.random((60, 3)) < [0.1, 0.2, 0.4]
SEED, TWICE = {"random_state": 0}, {"n_splits": 3, "n_repeats": 2, "random_state": 0}

PICTURES = [
    (fw.KFold(4), ROWS),
    (fw.RepeatedKFold(**TWICE), ROWS),
    (fw.ShuffleSplit(4, test_size=0.2, **SEED), ROWS),
    (fw.BootstrapSplit(4, **SEED), ROWS),
    (fw.LeaveOneOut(), ROWS[:6]),
    (fw.LeavePOut(2), ROWS[:4]),
    (fw.PredefinedSplit(ROWS // 15 - 1), ROWS),
    (fw.StratifiedKFold(4), ROWS, CLASSES),
    (fw.RepeatedStratifiedKFold(**TWICE), ROWS, CLASSES),
    (fw.StratifiedShuffleSplit(4, test_size=0.2, **SEED), ROWS, CLASSES),
    (fw.StratifiedRegressionKFold(4), ROWS, np.sort(rng.lognormal(size=60))),
    (fw.MultilabelStratifiedKFold(3), ROWS, LABELS),
    (fw.MultilabelStratifiedShuffleSplit(3, test_size=0.25, **SEED), ROWS, LABELS),
    (fw.GroupKFold(4), ROWS, None, GROUPS),
    (fw.StratifiedGroupKFold(3), ROWS, CLASSES, GROUPS),
    (fw.RepeatedGroupKFold(**TWICE), ROWS, None, GROUPS),
    (fw.RepeatedStratifiedGroupKFold(**TWICE), ROWS, CLASSES, GROUPS),
    (fw.GroupShuffleSplit(4, **SEED), ROWS, None, GROUPS),
    (fw.LeaveOneGroupOut(), ROWS, None, GROUPS // 3),
    (fw.LeavePGroupsOut(2), ROWS, None, GROUPS // 3),
    (fw.TimeSeriesSplit(4), ROWS),
    (fw.WalkForwardSplit(4, test_size=4, train_size=10, gap=1), ROWS, None, ROWS // 2),
    (fw.PurgedKFold(4, horizon=1, embargo=2), ROWS, None, ROWS // 2),
    (fw.CombinatorialPurgedKFold(4, 2, horizon=1), ROWS, None, ROWS // 2),
]

for cv, *data in PICTURES:
    figure, ax = pyplot.subplots(figsize=(6, 2.1), layout="constrained")
    fw.plot_splits(cv, *data, ax=ax).set_title("")
    figure.savefig(Path(__file__).parent / f"splitters/{type(cv).__name__}.png", dpi=70)
    pyplot.close(figure)
