import copy

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hftools.models.sampled_backward import priority_sample, sample_backward


def gradients(layer, inputs, upstream):
    return torch.autograd.grad(layer(inputs), [inputs, layer.weight, layer.bias], upstream)


@pytest.fixture
def layers():
    torch.manual_seed(0)
    exact = torch.nn.Linear(128, 160)
    sampled = copy.deepcopy(exact)
    sample_backward(sampled, 0.3)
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
