"""The 817 features beside plain batched NumPy, SciPy and PyWavelets, and beside tsfel."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import reference_features
import tsfel
from numpy.typing import NDArray
from timing import Row, best_of

from rotorwise.features.transformers import StatisticalFeatures

# Signals, samples in each, and the target. 1,000,003 is prime.
CASES = ((2_000, 2_048, 15), (160, 25_600, 15), (8, 1_000_003, 8))
BATCH_SAMPLES = 1 << 18  # the reference is at its quickest in batches of about this size
TSFEL_CASES = ((16, 2_048), (2, 25_600))  # tsfel takes one signal at a time, so a few show its rate
RATE = 25_600


def _reference(signals: NDArray, threads: int) -> NDArray:
    """In single precision, and never fewer than the four rows that SciPy's FFT works on at once."""
    rows = max(4, BATCH_SAMPLES // signals.shape[1] // 4 * 4)
    batches = [signals[start : start + rows] for start in range(0, len(signals), rows)]
    with ThreadPoolExecutor(threads) as pool:
        return np.vstack(list(pool.map(reference_features.features, batches)))


def _tsfel(signals: NDArray) -> None:
    with warnings.catch_warnings(action="ignore"):
        tsfel.time_series_features_extractor(tsfel.get_features_by_domain(), list(signals), fs=RATE, verbose=0)


def run() -> list[Row]:
    """Time each case, after checking that both sides give the same values."""
    random, transform, rows = np.random.default_rng(0), StatisticalFeatures().transform, []
    for count, length, target in CASES:
        signals = random.standard_normal((count, length), np.float32)
        exact = reference_features.features(signals[:2].astype(np.float64))
        np.testing.assert_allclose(transform(signals[:2]), exact, rtol=1e-3, atol=1e-9)
        work, ours = f"817 features, {count:,} signals of {length:,}", best_of(partial(transform, signals))
        rows.append(Row(work, ours, "NumPy, SciPy, PyWavelets", best_of(partial(_reference, signals, 1), 3), target))
        rows.append(Row(work, ours, "the same on two threads", best_of(partial(_reference, signals, 2), 2)))
    for count, length in TSFEL_CASES:
        signals = random.standard_normal((count, length), np.float32)
        ours, peer = best_of(partial(transform, signals)), best_of(partial(_tsfel, signals), 2)
        rows.append(Row(f"817 features, {count} signals of {length:,}", ours, "tsfel's default features", peer))
    return rows
