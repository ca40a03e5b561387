"""Preferential attachment with triadic closure."""

from collections.abc import Iterator
from typing import Annotated, Any

from eventlab import Parameter, generator


@generator(size="nodes")
def attachment(
    rng: Any,
    events: int | None,
    *,
    nodes: Annotated[
        int, Parameter("How many nodes to grow to.", at_least=2, at_most=2_000_000_000)
    ] = 20_000,
    m: Annotated[
        int,
        Parameter(
            "Links that each newcomer makes.",
            at_least=1,
            at_most=10_000,
            search=(1, 30),
            log_scale=True,
        ),
    ] = 5,
    alpha: Annotated[
        float,
        Parameter(
            "A node of degree k attracts links in proportion to k^α.",
            at_least=-10,
            at_most=10,
            search=(0, 1.5),
        ),
    ] = 1.0,
    closure: Annotated[
        float,
        Parameter(
            "The chance that a link after the first closes a triangle.",
            at_least=0,
            at_most=1,
            search=(0, 1),
        ),
    ] = 0.0,
) -> Iterator[Any]:
    """Preferential attachment that may close triangles (Holme and Kim 2002)."""
    from eventlab_generators.kernels.baselines import run_attachment

    return run_attachment(rng, events, nodes, m, alpha, closure)
