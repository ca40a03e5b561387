"""The null models' logs that claims are tested on, shared between observables."""

from eventlab import nulls
from eventlab.network import Network
from eventlab.observables._dealing import deal_partners
from eventlab.observables._growth import rewire_in_stretches
from eventlab.runtime.memory import available_bytes

#: About what a replica holds for each event, once its graph and triangles are known.
_BYTES_PER_EVENT = 200
#: The replicas of one null are kept for other observables while they fit in this.
_MOST_BYTES = 1 << 30


def replica(network: Network, null: str, number: int) -> Network:
    """One of a null's networks. Whether it is kept or drawn again changes no result."""
    # A long log's tests all ask for this one, and would else hold a copy each.
    if (null, number) == ("targets", 0) or number < network.derive(_room):
        return network.borrow(_draw, null, number)
    return _draw(network, null, number)


def _room(network: Network) -> int:
    return min(_MOST_BYTES, available_bytes() // 8) // (_BYTES_PER_EVENT * network.events)


def _draw(network: Network, null: str, number: int) -> Network:
    if null == "targets":
        log = deal_partners(network, network.rng("dealing", number))
    elif null == "growth":
        log = rewire_in_stretches(network, network.rng("growth", number))
    else:
        log = nulls.find(null).replica(network, number)
    return Network(log, network.seed, tests_claims=False)
