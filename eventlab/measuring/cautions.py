"""What about a log can spoil its measurements."""

import numpy as np

from eventlab.network import Network
from eventlab.text import percent


def cautions(network: Network) -> tuple[list[str], tuple[str, ...]]:
    """Warnings, which name no node and are saved; and remarks, which may and are not."""
    warnings, remarks = [], []
    if (hub := _swamping_node(network)) is not None:
        share = percent(network.graph.degree[hub] / network.graph.edges)
        labels = network.log.labels
        warnings.append(f"One node alone has {share} of the edges, which can swamp the results.")
        remarks.append(
            f"Node {str(hub if labels is None else labels[hub])!r} alone has {share} of the edges. "
            "If it is not a person, leave it out with --exclude-nodes."
        )
    if _is_coarse(network.log.time):
        warnings.append(
            "Long stretches share one time, so the order of the rows counts. "
            "--null ties shows how much."
        )
        remarks.append(warnings[-1])
    return warnings, tuple(remarks)


def _swamping_node(network: Network) -> int | None:
    """A node, such as a voicemail number, whose edges would decide the results."""
    degree = network.graph.degree
    hub = int(degree.argmax())
    runner_up = max(degree[:hub].max(initial=0), degree[hub + 1 :].max(initial=0))
    return hub if degree[hub] >= max(20, 0.05 * network.graph.edges, 2 * runner_up) else None


def _is_coarse(time: np.ndarray | None) -> bool:
    """Whether a clock is so coarse, such as one of years, that file order decides much."""
    if time is None or len(time) < 100:
        return False
    # Each of these events shares its time with the one a hundredth of the log later.
    sampled = time[:: len(time) // 100]
    return bool(np.mean(sampled[1:] == sampled[:-1]) >= 0.25)
