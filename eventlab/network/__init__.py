"""The structure that observables share. Each part is computed once, when first asked for."""

from eventlab.network.adjacency import Adjacency
from eventlab.network.graph import Graph
from eventlab.network.temporal import Network

__all__ = ["Adjacency", "Graph", "Network"]
