"""The one way kernels are compiled."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import ParamSpec, TypeVar, cast

import numba
from numba.core import event

P = ParamSpec("P")
R = TypeVar("R")

# Reordering lets sums vectorise; NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use, cache on disk, and release the GIL."""
    compiled = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache can be written
        compiled.enable_caching()
    return cast("Callable[P, R]", compiled)


class _FirstRunNotice(event.Listener):  # type: ignore[misc]
    """Numba reports a compilation only where its cache has nothing."""

    told = False

    def on_start(self, _: object) -> None:
        if not self.told:
            logging.getLogger("rotorwise").info(
                "Compiling for this computer. It takes a few seconds, once for each kind of work."
            )
        self.told = True

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _FirstRunNotice())
