import numpy as np
import pytest

from rotorwise.evaluation.confidence import reliability
from rotorwise.evaluation.runs import Answer
from rotorwise.evaluation.scores import confusion, naming, score_sorting


def known(label, condition, confidence=1.0):
    return Answer(label, "known", condition, None, None, confidence)


def unknown(label, nearest, confidence=1.0):
    return Answer(label, "inconclusive", None, nearest, None, confidence)


def test_naming_and_its_confusion_matrix():
    answers = [known("a", "a"), known("a", "c"), unknown("b", "b"), unknown("b", "a")]
    assert naming(answers) == (4, 0.25, 0.25, 0.5, 0.5)
    matrix = confusion("", answers)
    assert matrix.answers == ("a", "b", "c", "(new)", "(inconclusive)")
    assert matrix.counts == ((1, 0, 1, 0, 0), (0, 0, 0, 0, 2))


def test_a_condition_in_two_patterns_is_pure_but_not_accurate():
    scored = score_sorting("", list("aaaabbbb"), np.array([7, 7, 7, 3, 5, 5, 5, -1]), "pattern")
    assert (scored.groups, scored.accuracy, scored.purity) == (3, 6 / 8, 7 / 8)
    assert scored.confusion.counts == ((3, 0, 1, 0), (0, 3, 0, 1))


def test_clips_in_no_pattern_are_not_one_pattern():
    assert score_sorting("", list("aaaa"), np.full(4, -1), "pattern")[:4] == (0, 0, 0, 0)


def test_many_small_groups_share_a_column():
    matrix = score_sorting("", ["a"] * 20, np.arange(20), "cluster").confusion
    assert (matrix.answers[-1], matrix.counts) == ("(15 more)", ((1, 1, 1, 1, 1, 15),))


def test_calibration_error_is_the_gap_in_each_range():
    answers = [known("a", "a", 0.6), known("a", "a", 0.6), known("a", "a", 1.0), known("a", "b", 1.0)]
    answers += [unknown("a", "b", 0.9), unknown("a", "a", 0.9)]
    summary, ranges = reliability({"default": answers})
    assert summary.rows[0] == pytest.approx(("default", "known", 4, 0.8, 0.75, 0.45))
    assert summary.rows[1] == pytest.approx(("default", "not known", 2, 0.9, 0.5, 0.4))
    assert [row[2] for row in ranges.rows] == ["0.5 to 0.8", "0.95 to 1", "0.8 to 0.95"]
