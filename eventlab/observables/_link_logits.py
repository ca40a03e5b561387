"""What the observables that fit a logit to links share."""

from collections.abc import Sequence

from eventlab.choice.links import LinkEffect
from eventlab.parameters import Parameter

EFFORT = Parameter("multiple of the work allowed before choices are sampled", 0.01, 1000)


def choices_in_replicas(choices: int) -> int:
    """How many of a replica's choices to fit. With no more than the log's own, a replica's estimate
    scatters at least as much, so the test errs on the safe side."""
    return min(choices, max(2000, choices // 8))


def sample_notes(observable: str, effects: Sequence[LinkEffect]) -> list[str]:
    if not (sizes := [each.choices for each in effects if each.sampled]):
        return []
    fewest, most = min(sizes), max(sizes)
    choices = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
    return [
        f"Where all links would take long, the logit is fitted to a sample: here {choices}. "
        f"The error allows for that. Raise {observable}.effort to take more."
    ]
