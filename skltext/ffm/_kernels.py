"""The compiled pass over rows, which scores them and, in training, takes an AdaGrad step on each.

With ``S[f, g]`` the sum of ``value * latent[feature, g]`` over a row's features in field ``f``, the
pairwise term is the sum of ``S[f, g] . S[g, f]`` over ``f < g``, plus the pairs inside each field.
The gradient of a feature in field ``f`` is its value times row ``f`` of the transpose of ``S``.

Each field has a *source* for its row of ``S``, and a scale. A lone feature is its own source, read
and updated where it lies in the model. Several are summed in scratch memory; the update turns that
sum into their gradient. Fields go in couples and components in planes of four, so one vector holds
``S[f, g]`` and ``S[f, g + 1]``, and two couples meet in a 2 x 2 transpose.

See ``_model`` for the layout of the weights. Nothing here checks bounds: ``Model`` does.
"""

import math
from typing import Any

import numpy as np
from numba import float32

from skltext._utils.jit import helper, kernel
from skltext.ffm._simd import (
    claim,
    fma,
    highs,
    load,
    lows,
    mul,
    peek,
    poke,
    prefetch,
    splat,
    store,
    total,
)

# Byte offsets in a feature's block.
_LINEAR_SQUARES, _LATENT_SQUARES, _LATENT = 4, 8, 32
# L2 decay is applied on one row in so many, that many times as strongly.
DECAY_PERIOD = 16
# The squared error is given the curvature of the log-loss, so that one step size suits both.
_CURVATURE = np.float32(0.25)
_ZERO, _ONE = np.float32(0), np.float32(1)


@helper(forceinline=True)
def _fetch(address: int, size: int, to_write: bool) -> None:
    end = address + size
    address &= -64
    while address < end:
        if to_write:
            claim(address)
        else:
            prefetch(address)
        address += 64


@helper(forceinline=True)
def _locate(feature: int, shared: int, private: int, stride: int) -> int:
    """The address of a feature's weights. Negative features are in the thread's own copy."""
    return shared + feature * stride if feature >= 0 else private + (-1 - feature) * stride


@helper(forceinline=True)
def _residuals(scores: Any, n_outputs: int, target: Any, squared: bool) -> Any:
    """Replace the scores by the loss's derivatives, and return the loss."""
    if squared:
        error = scores[0] - target
        scores[0] = _CURVATURE * error
        return error * error
    if n_outputs == 1:
        sign = _ONE - target - target
        margin = sign * scores[0]
        small = math.exp(-abs(margin))
        scores[0] = sign * (_ONE if margin > 0 else small) / (_ONE + small)
        return (margin if margin > 0 else _ZERO) + math.log(_ONE + small)
    top, chosen, partition = scores[0], _ZERO, _ZERO
    for c in range(n_outputs):
        top = scores[c] if scores[c] > top else top
    for c in range(n_outputs):
        chosen += scores[c] if c == target else _ZERO
        scores[c] = math.exp(scores[c] - top)
        partition += scores[c]
    for c in range(n_outputs):
        scores[c] = scores[c] / partition - (_ONE if c == target else _ZERO)
    return top - chosen + math.log(partition)


@helper(forceinline=True)
def _keep(step: Any, penalty: Any) -> Any:
    """The share of a weight that one step of L2 decay leaves."""
    share = _ONE - step * penalty
    return share if share > 0 else _ZERO


@helper(forceinline=True)
def _partners(i: int, n_active: int) -> tuple[Any, Any]:
    """The couples that couple ``i`` meets: half of the circle, so that all do equal work."""
    end = i + 1 + ((n_active - (2 * i >= n_active)) >> 1)
    return np.uint64(i + 1), np.uint64(end)


@kernel(fastmath={"contract", "afn", "arcp"}, _nrt=False)
def run_rows(
    shared: int,
    private: int,
    bias: int,
    shape: tuple[int, int, int],
    starts: Any,
    features: Any,
    fields: Any,
    values: Any,
    order: Any,
    targets: Any,
    weights: Any,
    settings: Any,
    squared: bool,
    train: bool,
    far: bool,
    scratch: int,
    integers: Any,
    floats: Any,
    out: Any,
) -> float:
    """Score the rows in ``order`` into ``out``, or train on them and return their summed loss."""
    n_fields, k, n_outputs = shape
    n_couples, n_planes = (n_fields + 1) >> 1, (k + 3) >> 2
    plane = 32 * n_couples
    size = n_planes * plane
    block = _LATENT + size
    stride = n_outputs * block
    counts, active = integers[0], integers[1]
    scores, norms, keeps, pulls = floats[0], floats[1], floats[2], floats[3]
    pair_scale, rate, linear_rate, alpha = settings[0], settings[1], settings[2], settings[3]
    zeros, one = splat(_ZERO), np.uint64(1)
    n_rows = len(order)
    loss = 0.0

    for position in range(n_rows):
        row = order[position]
        first, last = np.uint64(starts[row]), np.uint64(starts[row + 1])
        # Shuffled rows and their weights are far apart in memory, so each is requested early.
        ahead = ahead_end = 0
        if far and position + 1 < n_rows:
            ahead, ahead_end = starts[order[position + 1]], starts[order[position + 1] + 1]
        if train and position + 8 < n_rows:
            prefetch(np.intp(starts.ctypes.data) + 8 * order[position + 8])
            later = order[position + 4]
            prefetch(np.intp(targets.ctypes.data) + 4 * later)
            prefetch(np.intp(weights.ctypes.data) + 4 * later)
            begin, length = starts[later], starts[later + 1] - starts[later]
            _fetch(np.intp(features.ctypes.data) + 4 * begin, 4 * length, False)
            _fetch(np.intp(values.ctypes.data) + 4 * begin, 4 * length, False)
            _fetch(np.intp(fields.ctypes.data) + 2 * begin, 2 * length, False)

        # Most rows hold only lone ones, and need no scaling unless it is their turn to decay.
        decay = float32(DECAY_PERIOD) * alpha if position % DECAY_PERIOD == 0 else _ZERO
        scaled, summed, n_active = decay > 0, False, 0
        for output in range(n_outputs):
            sources, scales = integers[2 + output], floats[4 + output]
            for field in range(2 * n_couples):
                sources[field], counts[field], scales[field] = scratch, 0, _ZERO
            linear, inner = _ZERO, _ZERO
            for entry in range(first, last):
                field, value = fields[entry], values[entry]
                own = _locate(features[entry], shared, private, stride) + output * block
                linear += value * peek(own)
                own += _LATENT
                counts[field] += 1
                scaled |= value != 1
                if counts[field] == 1:
                    sources[field], scales[field] = own, value
                    continue
                scaled = summed = True
                source, scale = sources[field], scales[field]
                target = scratch + (1 + output * n_fields + field) * size
                for p in range(n_planes):
                    at = p * plane + 32 * (field >> 1)
                    both = mul(load(source + at), load(own + at))
                    half = highs(both, zeros) if field & 1 else lows(both, zeros)
                    inner += scale * value * total(half)
                for chunk in range(size >> 5):
                    at = 32 * chunk
                    before = mul(splat(scale), load(source + at))
                    store(target + at, fma(splat(value), load(own + at), before))
                sources[field], scales[field] = target, _ONE

            n_active = 0
            for couple in range(n_couples):
                active[np.uint64(n_active)] = 2 * couple
                n_active += counts[2 * couple] + counts[2 * couple + 1] > 0
            for i in range(n_active):
                active[np.uint64(n_active + i)] = active[i]

            dot = norm = zeros
            for p in range(n_planes):
                for i in range(n_active):
                    for _ in range(2 - train):
                        if ahead < ahead_end:
                            coming = features[np.uint64(ahead)]
                            _fetch(_locate(coming, shared, private, stride), stride, train)
                            ahead += 1
                    f = np.uint64(active[i])
                    a0, a1 = sources[f] + p * plane, sources[f + one] + p * plane
                    column = p * plane + 16 * active[i]
                    u0, u1 = splat(scales[f]), splat(scales[f + one])
                    x0, x1 = load(a0 + 16 * active[i]), load(a1 + 16 * active[i])
                    dot0, dot1 = mul(highs(x0, zeros), lows(mul(u1, x1), zeros)), zeros
                    norm0, norm1 = mul(x0, x0), mul(x1, x1)
                    for j in range(*_partners(i, n_active)):
                        g, at = np.uint64(active[j]), 16 * active[j]
                        x0, x1 = load(a0 + at), load(a1 + at)
                        y0, y1 = load(sources[g] + column), load(sources[g + one] + column)
                        if scaled:
                            y0, y1 = mul(splat(scales[g]), y0), mul(splat(scales[g + one]), y1)
                        dot0, dot1 = fma(x0, lows(y0, y1), dot0), fma(x1, highs(y0, y1), dot1)
                        if train:
                            norm0, norm1 = fma(x0, x0, norm0), fma(x1, x1, norm1)
                    dot = fma(u0, dot0, fma(u1, dot1, dot))
                    norm = fma(mul(u0, u0), norm0, fma(mul(u1, u1), norm1, norm))
            scores[output] = peek(bias + output * block) + linear
            scores[output] += pair_scale * (inner + total(dot))
            # Half of S was summed, so this is about the mean squared norm of one of its rows.
            norms[output] = total(norm) / float32(n_active + (n_active == 0))

        if not train:
            for output in range(n_outputs):
                out[position, output] = scores[output]
            continue

        weight = weights[row]
        loss += weight * _residuals(scores, n_outputs, targets[row], squared)
        for output in range(n_outputs):
            sources, scales = integers[2 + output], floats[4 + output]
            slope, row_norm = weight * scores[output], norms[output]
            own = bias + output * block
            squares = peek(own + _LINEAR_SQUARES) + slope * slope
            poke(own + _LINEAR_SQUARES, squares)
            poke(own, peek(own) - linear_rate * slope / math.sqrt(squares))

            for field in range(2 * n_couples):
                keeps[field], pulls[field] = _ZERO, _ONE if counts[field] else _ZERO
            for entry in range(first, last):
                field, value = fields[entry], values[entry]
                own = _locate(features[entry], shared, private, stride) + output * block
                gradient, use = slope * value, weight * value * value
                squares = peek(own + _LINEAR_SQUARES) + gradient * gradient
                poke(own + _LINEAR_SQUARES, squares)
                poke(own, peek(own) - linear_rate * gradient / math.sqrt(squares))
                squares = peek(own + _LATENT_SQUARES) + gradient * gradient * row_norm
                poke(own + _LATENT_SQUARES, squares)
                if counts[field] == 1:
                    step = rate / math.sqrt(squares)
                    keeps[field], pulls[field] = _keep(step, decay * use), -step * gradient

            # source = keep * source + pull * its row of the transpose
            for p in range(n_planes):
                for i in range(n_active):
                    if ahead < ahead_end:
                        coming = features[np.uint64(ahead)]
                        _fetch(_locate(coming, shared, private, stride), stride, train)
                        ahead += 1
                    f = np.uint64(active[i])
                    a0, a1 = sources[f] + p * plane, sources[f + one] + p * plane
                    column = p * plane + 16 * active[i]
                    u0, u1 = splat(scales[f]), splat(scales[f + one])
                    keep0, keep1 = splat(keeps[f]), splat(keeps[f + one])
                    pull0, pull1 = splat(pulls[f]), splat(pulls[f + one])
                    u = lows(u0, u1)
                    for j in range(*_partners(i, n_active)):
                        g, at = np.uint64(active[j]), 16 * active[j]
                        b0, b1 = sources[g] + column, sources[g + one] + column
                        x0, x1, y0, y1 = load(a0 + at), load(a1 + at), load(b0), load(b1)
                        t0, t1, z0, z1 = lows(x0, x1), highs(x0, x1), y0, y1
                        if scaled:
                            z0, z1 = mul(splat(scales[g]), y0), mul(splat(scales[g + one]), y1)
                            y0, y1 = mul(splat(keeps[g]), y0), mul(splat(keeps[g + one]), y1)
                            x0, x1, t0, t1 = mul(keep0, x0), mul(keep1, x1), mul(u, t0), mul(u, t1)
                        store(a0 + at, fma(pull0, lows(z0, z1), x0))
                        store(a1 + at, fma(pull1, highs(z0, z1), x1))
                        store(b0, fma(splat(pulls[g]), t0, y0))
                        store(b1, fma(splat(pulls[g + one]), t1, y1))
                    # The couple with itself. A lone feature has no partner in its own field.
                    at = 16 * active[i]
                    x0, x1 = load(a0 + at), load(a1 + at)
                    t0 = lows(x0 if counts[f] > 1 else zeros, mul(u1, x1))
                    t1 = highs(mul(u0, x0), x1 if counts[f + one] > 1 else zeros)
                    store(a0 + at, fma(pull0, t0, mul(keep0, x0)))
                    store(a1 + at, fma(pull1, t1, mul(keep1, x1)))

            for entry in range(first, last if summed else first):
                field, value = fields[entry], values[entry]
                if counts[field] == 1:
                    continue
                own = _locate(features[entry], shared, private, stride) + output * block
                step = rate / math.sqrt(peek(own + _LATENT_SQUARES))
                keep = splat(_keep(step, decay * weight * value * value))
                pull = splat(-step * slope * value)
                # The field's sum includes the feature itself, which is taken out again.
                itself = splat(step * slope * value * value)
                itself = lows(zeros, itself) if field & 1 else lows(itself, zeros)
                for p in range(n_planes):
                    target, source = own + _LATENT + p * plane, sources[field] + p * plane
                    diagonal = target + 32 * (field >> 1)
                    before = load(diagonal)
                    for i in range(n_active):
                        at = 16 * active[i]
                        store(
                            target + at, fma(pull, load(source + at), mul(keep, load(target + at)))
                        )
                    store(diagonal, fma(itself, before, load(diagonal)))
    return loss
