"""The urn settings of Ubaldi et al. (2021), and ten runs of any setting."""

from functools import cache
from typing import NamedTuple

import eventlab

TRIANGLES = ("old_open", "old_closed", "new_open", "new_closed")
ONE_SIDED = [f"one_sided_triangles.{name}" for name in ("clustering", *TRIANGLES)]
TWO_SIDED = ["clustering.average", *(f"closure.{name}" for name in TRIANGLES)]


class Urn(NamedTuple):
    strategy: str
    rho: int
    nu: int

    def __str__(self):
        return f"{self.strategy} {self.rho}/{self.nu}"

    def length(self, study):
        """The events of one of the paper's runs."""
        return study.size(10**6 if self.rho <= self.nu else 5 * 10**7, 3000)

    def generate(self, events, seed):
        return eventlab.generate("urn", events=events, seed=seed, **self._asdict())


WINNERS = {
    "aps": Urn("ssw", 6, 15),
    "aps-1-link": Urn("asw", 5, 15),
    "phone": Urn("asw", 21, 7),
    "twitter": Urn("wsw", 5, 5),
}


@cache
def replicas(study, urn, events):
    """The results of seeds 0 to 9. Going through a dict lets go of each run's network."""
    only = ["summary", "signature", "one_sided_triangles"]
    return [
        eventlab.Result.from_dict(study.measure(urn.generate(events, seed), only).to_dict())
        for seed in range(study.count(10, 2))
    ]


def costs(study, target, urn):
    """S against a published target, for each seed at the paper's length."""
    for result in replicas(study, urn, urn.length(study)):
        comparison = eventlab.compare(f"published:{target}", result)
        yield float("inf") if comparison.comparisons[0].left_out else comparison.cost
