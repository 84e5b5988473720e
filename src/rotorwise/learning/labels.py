"""Between users' labels, where -1 marks none, and the integer codes that the cores work with."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, column_or_1d

from rotorwise.arrays import Bools, Ints

Labels = NDArray[Any]
UNLABELLED = -1


def read_labels(y: ArrayLike) -> tuple[Labels, Bools]:
    """The labels that are given, and which samples have one. "-1" is none too: NumPy makes it of -1 among strings."""
    labels = column_or_1d(y, warn=True)
    assert_all_finite(labels, input_name="y")
    given = (labels != UNLABELLED) & (labels != str(UNLABELLED))
    if given.any():
        check_classification_targets(labels[given])
    return labels[given], given


def decode(codes: Ints, classes: Labels) -> Labels:
    """`classes[codes]` with -1 kept as -1, in an object array unless the classes are numbers."""
    kind = np.result_type(classes, np.int8) if classes.dtype.kind in "iuf" else object
    labels: Labels = np.append(classes.astype(kind), np.array([UNLABELLED], kind))[codes]
    return labels


class OpenSetClassifierMixin(ClassifierMixin):
    """For classifiers that may answer -1, which scikit-learn's `score` refuses among strings."""

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of right answers. -1 is right only where `y` has it."""
        truth, predicted = column_or_1d(y), self.predict(X)
        if predicted.dtype == object:
            truth, predicted = truth.astype(str), predicted.astype(str)
        return float(accuracy_score(truth, predicted, sample_weight=sample_weight))
