"""The activity-driven model with memory."""

from collections.abc import Iterator
from typing import Annotated, Any

from eventlab import Parameter, generator


@generator
def activity_driven(
    rng: Any,
    events: int,
    *,
    nodes: Annotated[
        int,
        Parameter(
            "The population. Those who take part in no event are not in the log.",
            at_least=2,
            at_most=2_000_000_000,
            search=(30, 1_000_000),
            log_scale=True,
        ),
    ] = 10_000,
    exponent: Annotated[
        float,
        Parameter(
            "Activities a have a density in proportion to a^(−exponent), from 0.001 to 1.",
            at_least=0,
            at_most=20,
            search=(1, 3.5),
        ),
    ] = 2.1,
    beta: Annotated[
        float,
        Parameter(
            "Strengthening β: a node of degree k calls a stranger with chance (1 + k/c)^(−β).",
            at_least=0,
            at_most=100,
            search=(0.05, 3),
            log_scale=True,
        ),
    ] = 0.5,
    c: Annotated[
        float,
        Parameter(
            "The degree from which strengthening is felt.",
            at_least=1e-9,
            search=(0.05, 100),
            log_scale=True,
        ),
    ] = 1.0,
) -> Iterator[Any]:
    """A fixed population that favours past partners (Ubaldi et al. 2016)."""
    from eventlab_generators.kernels.baselines import run_activity_driven

    return run_activity_driven(rng, events, nodes, exponent, beta, c)
