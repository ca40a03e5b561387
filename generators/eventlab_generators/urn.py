"""The urn model of the adjacent possible."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from eventlab import Parameter, generator


@generator
def urn(
    rng: Any,
    events: int,
    *,
    rho: Annotated[
        int,
        Parameter(
            "Reinforcement ρ: the balls of each other that two urns gain from an event.",
            at_least=1,
            at_most=1_000_000,
            search=(1, 30),
            log_scale=True,
        ),
    ] = 5,
    nu: Annotated[
        int,
        Parameter(
            "Novelty ν: at a first meeting, two urns pass each other ν + 1 balls.",
            at_least=1,
            at_most=1_000,
            search=(1, 30),
            log_scale=True,
        ),
    ] = 5,
    strategy: Annotated[
        Literal["ws", "wsw", "fsw", "fs", "asw", "ssw"],
        Parameter("How an urn picks the balls that it passes on.", search=True),
    ] = "wsw",
) -> Iterator[Any]:
    """Urns that reinforce old ties and trade contacts (Ubaldi et al. 2021).

    Ubaldi, Burioni, Loreto and Tria, "Emergence and evolution of social networks through
    exploration of the Adjacent Possible space", Communications Physics 4, 28.
    """
    from eventlab_generators.kernels.urn_run import run

    return run(rng, events, rho, nu, strategy)
