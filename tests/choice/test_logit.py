import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

from eventlab.choice import Options, fit_logit, logit
from eventlab.choice.clusters import clustered_errors
from eventlab.choice.likelihood import likelihood


def drawn(theta, choices=400, options=6, seed=0):
    """Effects by choice and option, with the chosen option first."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(choices, options, len(theta)))
    order = np.argsort(-(x @ theta + rng.gumbel(size=(choices, options))), axis=1)
    return np.take_along_axis(x, order[..., None], axis=1)


def block(x, offset=None):
    choices, options, effects = x.shape
    return Options.listed(x.reshape(-1, effects), np.arange(choices + 1) * options, offset)


@pytest.mark.parametrize("effects", [1, 3, 4, 9])
def test_the_fit_equals_a_general_optimisers(effects):
    x = drawn(np.linspace(1, -1, effects))
    offset = np.random.default_rng(1).normal(size=x.shape[:2])

    def loss(theta):
        return -(log_softmax(x @ theta + offset, axis=1) - offset)[:, 0].sum()

    best = minimize(loss, np.zeros(effects))
    model = fit_logit([block(x[:150], offset[:150].ravel()), block(x[150:], offset[150:].ravel())])
    assert model.theta == pytest.approx(best.x, abs=1e-4)
    assert model.at_peak.value == pytest.approx(-best.fun, abs=1e-3)
    steps = 1e-3 * np.eye(effects)
    curvature = [
        [(loss(best.x + a + b) - loss(best.x + a - b) - loss(best.x - a + b) + loss(best.x - a - b))
         for a in steps] for b in steps
    ]  # fmt: skip
    assert model.at_peak.information == pytest.approx(np.array(curvature) / 4e-6, abs=0.05)


def test_units_and_constants_do_not_matter():
    x = drawn([1.0, -0.5])
    plain, scaled = fit_logit([block(x)]), fit_logit([block(x * [1e-7, 1e5] + [0, 1e13])])
    assert scaled.theta * [1e-7, 1e5] == pytest.approx(plain.theta, rel=1e-5)


def test_choices_far_below_the_others_do_not_underflow():
    x = drawn([1.0])
    far = x - 2000 * (np.arange(len(x)) % 2)[:, None, None]
    one = np.ones(1)
    assert likelihood([block(far)], one).value == pytest.approx(likelihood([block(x)], one).value)


def test_effects_without_an_estimate_are_named_and_leave_the_rest_alone():
    x = drawn([1.0, -0.5])
    own = np.arange(6)[:, None] == 0
    now_and_then = own & (np.arange(400) % 50 == 0)[:, None, None]
    by_choice = np.broadcast_to(np.arange(400.0)[:, None, None], now_and_then.shape)
    extra = [by_choice, x[..., :1] - 2 * x[..., 1:], now_and_then, -1.0 * now_and_then]
    model = fit_logit([block(np.concatenate([x, *extra], axis=2))])
    assert model.left_out == {
        2: logit.CONSTANT,
        3: logit.COLLINEAR,
        4: logit.HIGHEST,
        5: logit.LOWEST,
    }
    assert model.theta == pytest.approx(fit_logit([block(x)]).theta)


@pytest.mark.parametrize("every", [1, 20])
def test_effects_that_separate_only_together_are_found(every):
    x = drawn([1.0, 0.0])
    marked = (np.arange(6)[:, None] == 0) & (np.arange(400) % every == 0)[:, None, None]
    model = fit_logit([block(np.concatenate([x, x[..., 1:] + 0.5 * marked], axis=2))])
    assert list(model.left_out.values()) == [logit.SEPARATES]
    assert 0 in model.kept
    assert np.abs(model.theta).max() < 2


def test_copies_of_a_choice_do_not_shrink_the_clustered_error():
    x, chooser = drawn([1.0]), np.arange(400)
    once, twice = fit_logit([block(x)]), fit_logit([block(np.tile(x, (2, 1, 1)))])
    error = clustered_errors(once.at_peak.scores, once.covariance, chooser)
    assert error == pytest.approx(np.sqrt(once.covariance[0]), rel=0.1)
    doubled = twice.at_peak.scores, twice.covariance
    assert clustered_errors(*doubled, np.tile(chooser, 2)) == pytest.approx(error)
    by_bond = clustered_errors(*doubled, np.arange(800), np.tile(chooser, 2))
    assert by_bond == pytest.approx(error, rel=1e-3)
