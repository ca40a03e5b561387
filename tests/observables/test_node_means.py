import numpy as np
import pytest
from helpers import random_log

from eventlab import Network
from eventlab.estimators.node_means import node_mean_error


def features(events, degree):
    return np.array([np.log(degree), 1 / degree, np.sqrt(1 - degree / events), 1 - degree / events])


@pytest.mark.parametrize("seed", range(3))
def test_the_error_equals_its_literal_twin(seed):
    graph = Network(random_log(seed, 600, 80, skew=1.2)).graph
    used = np.arange(graph.nodes) % 4 > 0
    values = np.log(graph.strength[used])
    x = features(graph.strength[used], graph.degree[used]).T
    slopes = np.linalg.lstsq(x - x.mean(axis=0), values - values.mean())[0]
    loss = np.zeros(graph.nodes)
    loss[used] = values - values.mean()
    for one, other, weight in zip(graph.source, graph.target, graph.weight, strict=True):
        for gone, partner in ((one, other), (other, one)):
            events, degree = graph.strength[partner], graph.degree[partner]
            if used[partner] and degree > 1:
                change = features(events, degree) - features(events - weight, degree - 1)
                loss[gone] += slopes @ change
    assert graph.nodes * loss.var() > len(values) * values.var()
    expected = np.sqrt(graph.nodes * loss.var() / (len(values) * (len(values) - 1)))
    assert node_mean_error(graph, used, values) == pytest.approx(expected)
