"""Compare four classifiers on digits, then check the winner on rows that played no part."""

from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import foldwise
from foldwise.metrics import accuracy_score, bootstrap_interval

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = foldwise.train_test_split(X, y, stratify=y, random_state=0)
models = {
    "logistic regression": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
    "SVM": SVC(),
    "forest": RandomForestClassifier(random_state=0),
    "nearest neighbors": KNeighborsClassifier(),
}
report = foldwise.evaluate(models, X_train, y_train, scoring="accuracy")
print(report)

score, low, high = bootstrap_interval(
    accuracy_score, y_test, report.refit().predict(X_test), random_state=0
)
print(
    f"\nOn {len(y_test)} held-out rows, {report.best} scores {score:.3f} ({low:.3f} to {high:.3f})."
)
report.plot(held_out=score).figure.savefig("digits.png")
print("The plot is in digits.png.")
