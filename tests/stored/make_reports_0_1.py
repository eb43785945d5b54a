"""Wrote reports-0.1.pickle and reports-expected-0.1.json. It must run on foldwise 0.1."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cityblock
from sklearn.linear_model import Ridge
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise
from foldwise import evaluate

rng = np.random.default_rng(0)
X = rng.normal(size=(36, 2))
y = X[:, 0] + rng.normal(size=36)
labels = np.array(["no", "yes"])[(y > 0) * 1]
search = GridSearchCV(make_pipeline(StandardScaler(), Ridge()), {"ridge__alpha": [0.1, 30]}, cv=2)
frame = pd.DataFrame(X, columns=["a", "b"])
scorers = {
    "distance": make_scorer(cityblock, greater_is_better=False),
    "f2": make_scorer(fbeta_score, beta=2, pos_label=0),
}
reports = {
    "weighted_search": evaluate(search, X, y, cv=3, sample_weight=rng.exponential(size=36)),
    "leave_one_out": evaluate(Ridge(), X[:12], y[:12], cv=foldwise.LeaveOneOut()),
    "walk_forward": evaluate(
        search, X, y, cv=foldwise.WalkForwardSplit(2), groups=rng.permutation(36)
    ),
    "data_frame": evaluate(GaussianNB(), frame, pd.Series(labels), cv=3),
    "custom_scorer": evaluate(GaussianNB(), X, (y > 0) * 1, cv=3, scoring=scorers),
    "multiclass": evaluate(GaussianNB(), X, np.arange(36) % 3, cv=3, scoring="neg_log_loss"),
    "multioutput": evaluate(Ridge(), X, np.c_[y, -y], cv=3),
}
expected = {}
for name, report in reports.items():
    model = report.refit()
    expected[name] = {
        "metric": report.metric,
        "summary": {key: report.summary()[key] for key in ("metric", "mean", "train", "seconds")},
        "scores": report.scores(),
        "pooled": report.pooled(),
        "predictions": {key: values.tolist() for key, values in report.predictions().items()},
        "refit_predictions": model.predict(frame if name == "data_frame" else X).tolist(),
        "refit_best_score": getattr(model, "best_score_", None),
    }
directory = Path(__file__).parent
(directory / "reports-0.1.pickle").write_bytes(pickle.dumps(reports))
(directory / "reports-expected-0.1.json").write_text(json.dumps(expected))
