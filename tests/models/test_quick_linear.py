import copy

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hftools.models.quick_linear import int8_linear, priority_sample, quicken_linears


def gradients(layer, inputs, upstream):
    return torch.autograd.grad(layer(inputs), [inputs, layer.weight, layer.bias], upstream)


@pytest.fixture
def layers():
    torch.manual_seed(0)
    exact = torch.nn.Linear(128, 160)
    sampled = copy.deepcopy(exact)
    quicken_linears(sampled, backward_share=0.3, int8_forward=False)
    return exact, sampled, torch.randn(8, 50, 128, requires_grad=True)


def test_outputs_are_exact_and_gradients_are_right_on_average(layers):
    exact, sampled, inputs = layers
    upstream = torch.randn(8, 50, 160) * torch.rand(8, 50, 1) ** 3
    torch.testing.assert_close(sampled(inputs), exact(inputs))
    draws = zip(*(gradients(sampled, inputs, upstream) for _ in range(400)), strict=True)
    for wanted, drawn in zip(gradients(exact, inputs, upstream), map(torch.stack, draws), strict=True):
        assert (drawn.mean(0) - wanted).norm() < 0.04 * wanted.norm() < (drawn[0] - wanted).norm()


def test_the_gradient_is_exact_when_few_tokens_have_one(layers):
    exact, sampled, inputs = layers
    upstream = torch.randn(8, 50, 160) * (torch.arange(50) < 10)[:, None]
    torch.testing.assert_close(gradients(sampled, inputs, upstream), gradients(exact, inputs, upstream))


@given(st.lists(st.sampled_from([0, 1e-9, 0.5, 1, 1e6]), min_size=6, max_size=40), st.integers(1, 5))
def test_a_sample_has_distinct_rows_and_finite_factors(sizes, count):
    torch.manual_seed(0)
    rows, factors = priority_sample(torch.tensor(sizes, dtype=torch.float32), count)
    assert len(set(rows.tolist())) == count
    assert factors.isfinite().all()
    assert (factors >= 1).all()


def test_rounding_moves_training_outputs_a_little_and_neither_gradients_nor_predictions(layers):
    exact, rounded, inputs = layers
    quicken_linears(rounded, backward_share=1, int8_forward=True)
    upstream = torch.randn(8, 50, 160)
    assert 0 < (rounded(inputs) - exact(inputs)).norm() < 0.02 * exact(inputs).norm()
    torch.testing.assert_close(gradients(rounded, inputs, upstream), gradients(exact, inputs, upstream))
    assert torch.equal(rounded.eval()(inputs), exact(inputs))


def test_a_channel_that_is_always_large_costs_no_precision(layers):
    exact, _, inputs = layers
    inputs = inputs.detach() + 100 * (torch.arange(128) == 7)
    with torch.no_grad():
        error = int8_linear(inputs, exact.weight, exact.bias) - exact(inputs).flatten(0, 1)
        assert error.std() < 0.02 * exact(inputs).std((0, 1)).mean()


@given(st.sampled_from([0, 1e-6, 1, -1e4]), st.sampled_from([0, 1e3]))
def test_the_largest_products_do_not_overflow_whatever_shares_their_batch(size, neighbour):
    weight = torch.ones(128, 256)
    inputs = torch.tensor([[size, -size], [neighbour, -neighbour]])[..., None] * weight[0]
    torch.testing.assert_close(int8_linear(inputs, weight, None), inputs.flatten(0, 1) @ weight.T, rtol=1e-4, atol=1e-9)


@pytest.mark.parametrize("int8_forward", [False, True])
@pytest.mark.parametrize("bf16", [False, True])
def test_an_output_can_be_changed_in_place_as_longformer_does(layers, int8_forward, bf16):
    exact, quick, inputs = layers
    quicken_linears(quick, backward_share=0.5, int8_forward=int8_forward)
    upstream = torch.randn(8, 50, 160) * (torch.arange(50) < 10)[:, None]
    with torch.autocast("cpu", enabled=bf16):
        drawn, wanted = (torch.autograd.grad(one(inputs).div_(8), inputs, upstream) for one in (quick, exact))
    torch.testing.assert_close(drawn, wanted, atol=0.01 if bf16 else 1e-5, rtol=0)
