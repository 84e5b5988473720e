from sklearn.utils.estimator_checks import parametrize_with_checks

from rotorwise.learning.density_peaks import DensityPeaks
from rotorwise.learning.evolving_clusters import EvolvingClusters
from rotorwise.learning.transfer_peaks import TransferDensityPeaks


@parametrize_with_checks(
    [EvolvingClusters(), DensityPeaks(), TransferDensityPeaks()],
    expected_failed_checks=lambda estimator: {"check_classifiers_classes": "-1 marks an unlabelled sample"},
    xfail_strict=True,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
