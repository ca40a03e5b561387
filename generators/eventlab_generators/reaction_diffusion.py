"""The reaction-diffusion model of an online social network."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any

from eventlab import EventlabError, Parameter, generator

if TYPE_CHECKING:
    import pandas as pd


@generator(size="nodes")
def reaction_diffusion(
    rng: Any,
    events: int | None,
    *,
    nodes: Annotated[
        int, Parameter("How many nodes to grow to.", at_least=2, at_most=2_000_000_000)
    ] = 20_000,
    m: Annotated[
        int,
        Parameter(
            "Links that existing nodes make in each step.",
            at_least=1,
            at_most=1_000,
            search=(1, 30),
            log_scale=True,
        ),
    ] = 5,
    phi0: Annotated[
        float,
        Parameter(
            "Reaction φ0: what a node's potential φ gains in each step.",
            at_least=0,
            search=(0.001, 1),
            log_scale=True,
        ),
    ] = 0.01,
    mu: Annotated[
        float,
        Parameter("Diffusion μ: what φ gains from each new link of a neighbour.", at_least=0),
    ] = 1.0,
    theta: Annotated[
        float,
        Parameter(
            "Threshold Θ: a node is activated when its φ is above it.",
            at_least=0,
            search=(50, 1_000),
            log_scale=True,
        ),
    ] = 100.0,
    initial: Annotated[int, Parameter("Nodes in the first random tree.", at_least=1)] = 10,
    damping: Annotated[
        float,
        Parameter(
            "A in the activity F(k) = 1 / (1 + A·exp(−B·(k − 2(m + 1)))).", at_least=0, at_most=1e9
        ),
    ] = 20.0,
    steepness: Annotated[
        float, Parameter("B in the activity F(k).", at_least=0, at_most=100)
    ] = 0.001,
) -> Iterator[Any]:
    """Nodes that make links when their neighbours' links excite them (Li et al. 2014)."""
    from eventlab_generators.kernels.diffusion_run import Run

    return Run(events, nodes, m, phi0, mu, theta, initial, damping, steepness).batches(rng)


def trace(traced: Iterable[int], *, seed: int = 0, **parameters: Any) -> pd.DataFrame:
    """The potential φ of some nodes after each step, as in Fig. 2d–f of the paper.

    It is the run that `eventlab.generate("reaction-diffusion", ...)` makes from the same
    parameters and seed. There is a row for each time, and a column for each node under its number
    in the log. φ is missing until the node arrives.

    >>> trace([0, 5], nodes=500).shape
    (490, 2)
    """
    import numpy as np
    import pandas as pd

    from eventlab_generators.kernels.diffusion_run import Run

    size = {"nodes": reaction_diffusion.parameters["nodes"].default}
    values, traced = reaction_diffusion.resolve(size | parameters), list(traced)
    if outside := [node for node in traced if node not in range(values["nodes"])]:
        raise EventlabError(f"Nodes go from 0 to {values['nodes'] - 1:,}; got {outside[0]!r}.")
    # The first event goes from the second node to the first, so the log swaps their numbers.
    run = Run(None, **values, traced=[1 - node if node < 2 else node for node in traced])
    for _ in run.batches(np.random.default_rng(seed)):
        pass
    potentials = run.potentials()
    times = pd.RangeIndex(1, len(potentials) + 1, name="time")
    return pd.DataFrame(potentials, index=times, columns=pd.Index(traced, name="node"))
