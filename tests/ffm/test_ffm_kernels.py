"""The compiled pass against a slow formula and numerical gradients."""

import itertools
import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skltext.ffm._kernels import DECAY_PERIOD
from skltext.ffm._model import LATENT_SQUARES, LINEAR, LINEAR_SQUARES, Model
from skltext.ffm._rows import Rows

N_FEATURES = 40


def random_model(n_fields, k, n_outputs, rng, squared=False):
    model = Model(N_FEATURES, n_fields, k, rng.normal(size=n_outputs), squared=squared)
    model.wake(np.arange(N_FEATURES), rng)
    model.weights[:-1] *= 5
    model.blocks(model.weights)[:-1, :, LINEAR] = rng.normal(0, 0.3, (N_FEATURES, n_outputs))
    return model


def random_row(n_fields, style, rng):
    if style == "ids":
        fields = rng.permutation(n_fields)[: rng.integers(1, n_fields + 1)]
    else:
        fields = rng.integers(n_fields, size=rng.integers(0, 12))
    values = np.ones(len(fields)) if style == "ids" else rng.normal(size=len(fields))
    features = rng.permutation(N_FEATURES)[: len(fields)]
    entries = features.astype(np.int32), fields.astype(np.uint16), values.astype(np.float32)
    return Rows(np.array([0, len(fields)]), *entries)


def parameters(model):
    linear = model.blocks(model.weights)[..., LINEAR].astype(float)
    return linear, model.latent(slice(None)).astype(float)


def formula(model, row, linear, latent):
    entries = list(zip(*row[1:], strict=True))
    score = linear[-1] + sum(v * linear[j] for j, _, v in entries)
    for (i, f, u), (j, g, v) in itertools.combinations(entries, 2):
        score = score + model.pair_scale * u * v * (latent[i, :, g] * latent[j, :, f]).sum(axis=-1)
    return score


def step(model, row, target, weight=1.0, **rates):
    arrays = np.float32([target]), np.float32([weight])
    return model.train(row, np.arange(1), *arrays, model.weights[-1:], **rates)


@pytest.mark.parametrize("style", ["ids", "bags"])
@pytest.mark.parametrize("k", [1, 3, 4, 5, 8, 13])
@pytest.mark.parametrize("n_fields", [1, 2, 3, 4, 7, 8, 39])
def test_scores_match_the_formula(n_fields, k, style):
    rng = np.random.default_rng([n_fields, k])
    for n_outputs in (1, 3):
        model, row = random_model(n_fields, k, n_outputs, rng), random_row(n_fields, style, rng)
        assert_allclose(model.score(row)[0], formula(model, row, *parameters(model)), atol=2e-5)


@pytest.mark.parametrize("loss", ["binary", "multiclass", "squared"])
@pytest.mark.parametrize("style", ["ids", "bags"])
@pytest.mark.parametrize(("n_fields", "k"), [(1, 6), (2, 4), (5, 1), (8, 5), (11, 4)])
def test_a_step_follows_the_numerical_gradient(n_fields, k, style, loss):
    rng = np.random.default_rng([n_fields, k])
    model = random_model(n_fields, k, 3 if loss == "multiclass" else 1, rng, loss == "squared")
    row, weight = random_row(n_fields, style, rng), 0.7
    # With such sums of squares, AdaGrad's step is a known constant.
    model.blocks(model.weights)[..., [LINEAR_SQUARES, LATENT_SQUARES]] = 1e8
    rate, linear_rate = np.array(model.rates(1000)) / 1e4
    before = parameters(model)

    def objective(*weights):
        return model.loss(formula(model, row, *weights)[None], np.ones(1), weight)

    expected_loss = objective(*before)
    assert step(model, row, 1, weight, learning_rate=1000, alpha=0) == pytest.approx(
        expected_loss, rel=1e-4
    )
    scale = 8 if loss == "squared" else 1
    steps = [scale * (old - new) for old, new in zip(before, parameters(model), strict=True)]
    gradients = steps[0] / linear_rate, steps[1] / rate * model.pair_scale
    for which, _ in itertools.product((0, 1), range(3)):
        direction = rng.normal(size=before[which].shape)
        moved = [list(before), list(before)]
        for weights, sign in zip(moved, (1, -1), strict=True):
            weights[which] = before[which] + sign * 1e-5 * direction
        numerical = (objective(*moved[0]) - objective(*moved[1])) / 2e-5
        assert (gradients[which] * direction).sum() == pytest.approx(numerical, rel=2e-3, abs=2e-4)


@pytest.mark.parametrize("fields", [[0, 1], [1, 1]])
def test_the_penalty_shrinks_the_vectors_in_use_and_no_others(fields):
    model, free = (random_model(2, 4, 1, np.random.default_rng(0)) for _ in range(2))
    row = Rows(np.array([0, 2]), np.int32([3, 5]), np.uint16(fields), np.ones(2, np.float32))
    before = parameters(model)[1]
    step(model, row, 1, learning_rate=0.1, alpha=0.1)
    step(free, row, 1, learning_rate=0.1, alpha=0)
    share = np.zeros(N_FEATURES)
    share[[3, 5]] = model.rates(0.1)[0] / np.sqrt(model.weights[[3, 5], LATENT_SQUARES])
    expected = DECAY_PERIOD * 0.1 * share[:, None, None, None] * before
    assert_allclose(parameters(free)[1] - parameters(model)[1], expected, atol=1e-6)


def test_padding_stays_zero():
    rng = np.random.default_rng(0)
    model = random_model(5, 3, 2, rng)
    padding = model.weights[:-1] == 0
    for _ in range(100):
        step(
            model, random_row(5, rng.choice(["ids", "bags"]), rng), 1, learning_rate=0.1, alpha=0.1
        )
    assert padding.any()
    assert_array_equal(model.weights[:-1][padding], 0)


@pytest.mark.parametrize(
    "damage",
    [
        {"features": np.int32([0, N_FEATURES])},
        {"features": np.int32([0, -1])},
        {"fields": np.uint16([0, 2])},
        {"starts": np.array([0, 3])},
        {"starts": np.array([0, 5, 2])},
        {"values": np.ones(1, np.float32)},
    ],
)
def test_rows_out_of_bounds_never_reach_the_kernel(damage):
    model = random_model(2, 4, 1, np.random.default_rng(0))
    row = Rows(np.array([0, 2]), np.int32([0, 1]), np.uint16([0, 1]), np.ones(2, np.float32))
    with pytest.raises(ValueError, match="do not match the model"):
        model.score(row._replace(**damage))


def test_the_kernel_compiles_for_arm(tmp_path):
    code = """
import numpy as np, llvmlite.binding as llvm
from skltext.ffm._kernels import run_rows
from skltext.ffm._model import Model
from skltext.ffm._rows import Rows
Model(1, 1, 1, np.zeros(1), squared=False).score(Rows.allocate(1, 0))
(text,) = run_rows.inspect_llvm().values()
assert "<8 x float>" in text and "llvm.x86" not in text and " asm " not in text
llvm.initialize_all_targets()
llvm.initialize_all_asmprinters()
try:
    machine = llvm.Target.from_triple("aarch64-unknown-linux-gnu").create_target_machine()
except RuntimeError:
    print("no target")
else:
    module = llvm.parse_assembly(text)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    assert "fmla" in machine.emit_assembly(module)
"""
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    if "no target" in output:
        pytest.skip("portable instructions only, but this LLVM has no Arm back end to try")
