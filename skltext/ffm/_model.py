"""The weights of a model, and the only calls to the kernel that reads and trains them.

A feature has one row of float32, with a block for each output. A block is a header of eight (the
linear weight, AdaGrad's sums of squares for it and for the latent vectors, and padding), then the
latent vectors as ``[plane][field][4 components]``, with the fields padded to an even number. The
last row holds the bias. A row of zeros is a feature never trained, which adds nothing to a score.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from skltext._utils.state import VersionedState
from skltext.ffm._rows import MAX_FEATURES, MAX_FIELDS, Rows

HEADER = 8
LINEAR, LINEAR_SQUARES, LATENT_SQUARES = range(3)

# The optimizer's constants, at ten fields. Sums of squares start well above zero, so that a rare
# feature takes small steps in proportion to its gradient, and only frequent ones slow down.
_LATENT_FLOOR, _LINEAR_FLOOR = 100.0, 3.0
_LINEAR_RATE = 0.8
_SPREAD = 0.1
# Below this many bytes the weights stay near a lone core, and prefetching only costs time.
_NEAR = 4 << 20
_NOTHING = np.empty(0, np.float32)


def aligned_zeros(*shape: int) -> np.ndarray:
    """Zeros of float32 that begin on a cache line."""
    size = int(np.prod(shape))
    memory = np.zeros(size + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size].reshape(shape)


def aligned_copy(array: np.ndarray) -> np.ndarray:
    copy = aligned_zeros(*array.shape)
    copy[...] = array
    return copy


def memory_limit() -> float:
    """The bytes of memory that this machine, or its container, has."""
    limit = float("inf")
    with suppress(AttributeError, ValueError, OSError):
        limit = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(ValueError, OSError):
            limit = min(limit, int(Path("/sys/fs/cgroup", name).read_text()))
    return limit


def _block_width(n_fields: int, k: int) -> int:
    return HEADER + (k + 3) // 4 * ((n_fields + 1) // 2) * 8


def check_size(n_features: int, n_fields: int, k: int, n_outputs: int) -> None:
    """Refuse a model that could not be trained in this machine's memory."""
    size = 4 * (int(n_features) + 1) * n_outputs * _block_width(n_fields, int(k))
    limit = memory_limit()
    if 2 * size > limit or n_features > MAX_FEATURES or n_fields > MAX_FIELDS:
        raise MemoryError(
            f"A model of {n_features:,} features x {n_fields:,} fields x {k:,} components x "
            f"{n_outputs:,} outputs takes {size / 1e9:,.1f} GB, and twice that in training; "
            f"this machine has {limit / 1e9:,.1f} GB of memory. Raise min_frequency, hash the "
            "values into fewer features with n_buckets, lower n_components, or use fewer "
            "fields (drop columns, or group them with fields=)."
        )


class Model(VersionedState):
    """Bias, linear weights and latent vectors, with the optimizer's state."""

    def __init__(
        self, n_features: int, n_fields: int, k: int, bias: np.ndarray, *, squared: bool
    ) -> None:
        self.n_fields, self.k, self.n_outputs = max(int(n_fields), 1), int(k), len(bias)
        self.squared = squared
        # The mean loss of the latest pass, which sets the strength of the penalty.
        self.recent_loss = float("inf")
        check_size(n_features, self.n_fields, k, self.n_outputs)
        self.weights = aligned_zeros(n_features + 1, self._width)
        header = self.blocks(self.weights)[-1]
        header[:, LINEAR], header[:, LINEAR_SQUARES] = bias, _LINEAR_FLOOR
        header[:, LATENT_SQUARES] = _LATENT_FLOOR

    @property
    def n_features(self) -> int:
        return len(self.weights) - 1

    @property
    def pair_scale(self) -> float:
        """The factor on the pairwise term, which keeps it in check as the fields grow many."""
        return 2 / max(self.n_fields, 2)

    @property
    def _width(self) -> int:
        return self.n_outputs * _block_width(self.n_fields, self.k)

    def with_weights(self, weights: np.ndarray) -> "Model":
        """A model like this one on other weights."""
        model = object.__new__(Model)
        model.__dict__.update(self.__dict__, weights=weights)
        return model

    def blocks(self, weights: np.ndarray) -> np.ndarray:
        """A view of rows of weights with an axis for the output."""
        return weights.reshape(*weights.shape[:-1], self.n_outputs, self._width // self.n_outputs)

    def _planes(self, weights: np.ndarray) -> np.ndarray:
        """A view of the latent vectors as (feature, output, plane, field, 4)."""
        shape = len(weights), self.n_outputs, (self.k + 3) // 4, (self.n_fields + 1) // 2 * 2, 4
        return self.blocks(weights)[..., HEADER:].reshape(shape)[..., : self.n_fields, :]

    def latent(self, features: Any) -> np.ndarray:
        """The latent vectors of some features, as (feature, output, field, component)."""
        planes = self._planes(self.weights[:-1][features]).swapaxes(2, 3)
        return planes.reshape(*planes.shape[:3], planes.shape[3] * 4)[..., : self.k]

    def wake(self, features: np.ndarray, rng: np.random.Generator) -> None:
        """Give random latent vectors to those of these features that were never trained."""
        features = features[self.weights[features, LATENT_SQUARES] == 0]
        step = max(1, 2**16 // self._width)
        template = np.zeros((1, self._width), np.float32)
        for component in range(self.k):  # Padding stays zero, and so never gets a gradient.
            self._planes(template)[:, :, component // 4, :, component % 4] = 2 * _SPREAD
        for start in range(0, len(features), step):
            chosen = features[start : start + step]
            fresh = rng.random((len(chosen), self._width), np.float32)
            fresh -= 0.5
            fresh *= template
            self.blocks(fresh)[..., LINEAR_SQUARES] = _LINEAR_FLOOR
            self.blocks(fresh)[..., LATENT_SQUARES] = _LATENT_FLOOR * self._crowding
            self.weights[chosen] = fresh

    @property
    def _crowding(self) -> float:
        """How much shorter a step must be because many fields take it together."""
        return (self.n_fields / 10) ** 0.5

    def rates(self, learning_rate: float) -> tuple[float, float]:
        """AdaGrad's rates for the latent vectors and for the linear weights."""
        return learning_rate * _LATENT_FLOOR**0.5, learning_rate * _LINEAR_RATE / self._crowding

    def check(self, rows: Rows) -> None:
        """Raise unless the kernel would stay in bounds on these rows."""
        from skltext.ffm._row_kernels import within_bounds

        weights = self.weights
        if not (
            weights.shape[1] == self._width
            and weights.dtype == np.float32
            and weights.flags.c_contiguous
            and len(rows.values) == len(rows.features)
            and within_bounds(*rows[:3], self.n_features, self.n_fields)
        ):
            raise ValueError("The encoded rows do not match the model. Fit the estimator again.")

    def rows_per_block(self, rows: Rows, milliseconds: float) -> int:
        """About how many of these rows a thread trains on in so much time."""
        entries = len(rows.features) / max(rows.n_rows, 1)
        nanoseconds = 50 + entries * (10 * self.n_outputs + self._width / 10)
        return max(1, int(milliseconds * 1e6 / nanoseconds))

    def score(self, rows: Rows, order: np.ndarray | None = None) -> np.ndarray:
        """The outputs for all rows, or for those in ``order``."""
        self.check(rows)
        order = np.arange(rows.n_rows) if order is None else order
        out = np.empty((len(order), self.n_outputs), np.float32)
        step = self.rows_per_block(rows, 100)  # Ctrl-C is noticed between blocks.
        for start in range(0, len(order), step):
            block = slice(start, start + step)
            self._run(rows, order[block], _NOTHING, _NOTHING, (0, 0, 0), None, out[block])
        return out

    def predict(self, rows: Rows) -> np.ndarray:
        """The outputs for all rows, which are sure to be finite."""
        scores = self.score(rows)
        if not np.isfinite(scores).all():
            raise ValueError("The model's weights have overflowed. Fit with a lower learning_rate.")
        return scores

    def train(
        self,
        rows: Rows,
        order: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        private: np.ndarray,
        *,
        learning_rate: float,
        alpha: float,
        contended: bool = False,
    ) -> float:
        """Take a step on each row in ``order``, and return the sum of their weighted losses.

        The rows passed ``check`` before feature ``-1 - i`` came to stand for ``private[i]``, whose
        last row is the bias. The other weights are ``contended`` if other threads train them too.
        """
        # Noisy labels need the whole penalty; on nearly certain ones it would drown the gradients.
        noise = self.recent_loss / (4 if self.squared else 1)
        rates = *self.rates(learning_rate), alpha * min(1.0, 2 * noise) ** 2
        out = _NOTHING.reshape(0, 1)
        return self._run(rows, order, targets, weights, rates, private, out, contended)

    def _run(
        self,
        rows: Rows,
        order: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        rates: tuple[float, float, float],
        private: np.ndarray | None,
        out: np.ndarray,
        contended: bool = False,
    ) -> float:
        from skltext.ffm._kernels import run_rows

        n_fields, n_outputs, width = self.n_fields, self.n_outputs, self._width
        scratch = np.zeros(width * (n_fields + 1) + 16, np.float32)
        length = max(n_fields + 1, n_outputs)
        shared = self.weights.ctypes.data
        own, own_rows = shared, len(self.weights)
        if private is not None:
            own, own_rows = private.ctypes.data, len(private)
        return run_rows(
            shared,
            own,
            own + 4 * width * (own_rows - 1),
            (n_fields, self.k, n_outputs),
            *rows,
            order,
            targets,
            weights,
            np.array([self.pair_scale, *rates], np.float32),
            self.squared,
            private is not None,
            contended or self.weights.nbytes > _NEAR,
            (scratch.ctypes.data + 63) & -64,
            np.empty((2 + n_outputs, length), np.int64),
            np.empty((4 + n_outputs, length), np.float32),
            out,
        )

    def loss(self, scores: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
        """The sum of the weighted losses of these scores."""
        scores = scores.astype(np.float64)
        with np.errstate(invalid="ignore"):  # The caller reports a loss that is not finite.
            if self.squared:
                losses = (scores[:, 0] - targets) ** 2
            elif self.n_outputs == 1:
                losses = np.logaddexp(0, scores[:, 0]) - targets * scores[:, 0]
            else:
                chosen = scores[np.arange(len(scores)), targets.astype(np.intp)]
                losses = np.logaddexp.reduce(scores, axis=1) - chosen
            return float((losses * weights).sum())

    def merge(
        self,
        base: np.ndarray,
        replicas: Sequence[tuple[Any, np.ndarray]],
        learning_rate: float,
    ) -> None:
        """Add to ``base`` what replicas of it, given as (rows of base, weights), have learned.

        Changes to a rare feature add up, as if one replica had made them in turn. For a frequent
        feature each replica has gone all the way to the same optimum, and they are averaged. In
        between, a replica has covered a share ``1 - exp(-x)`` of the way, where ``x`` is the sum of
        its step sizes times the curvature. AdaGrad's sums of squares tell both.
        """
        rate, linear_rate = self.rates(learning_rate)
        # Fields stand in for each other, which multiplies the curvature: fully for the linear
        # weights, and in part for the latent ones. Too low a guess would make the sum overshoot.
        speeds = 2 * np.array(
            [linear_rate * (self.n_fields + 1), rate * max(self.pair_scale, 0.5)], np.float32
        )
        blocks, squares = self.blocks(base), slice(LINEAR_SQUARES, LATENT_SQUARES + 1)
        roots = np.sqrt(blocks[..., squares])
        together, apart, changes = np.zeros_like(roots), np.zeros_like(roots), []
        for rows, weights in replicas:
            x = speeds * (np.sqrt(self.blocks(weights)[..., squares]) - roots[rows]) + 1e-9
            together[rows] += x
            apart[rows] -= np.expm1(-x)
            changes.append(self.blocks(weights) - blocks[rows])
        for (rows, _), change in zip(replicas, changes, strict=True):
            shares = -np.expm1(-together[rows]) / apart[rows]
            header = change[..., : LATENT_SQUARES + 1].copy()
            header[..., LINEAR] *= shares[..., 0]
            # Most directions of a latent vector are flatter than the guess and want a larger share.
            # The sum of two replicas cannot diverge; the more there are, the less room is left.
            change *= np.minimum(1, (1 + 4 / len(replicas) ** 2) * shares[..., 1:])
            change[..., : LATENT_SQUARES + 1] = header
            blocks[rows] += change
