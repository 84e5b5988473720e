"""How well rotorwise does on labelled recordings, and the two papers' comparisons on the same."""

from rotorwise.evaluation.results import Confusion, Evaluation, PointEvaluation, Study, Table, shown
from rotorwise.evaluation.studies import STUDIES, evaluate

__all__ = ["STUDIES", "Confusion", "Evaluation", "PointEvaluation", "Study", "Table", "evaluate", "shown"]
