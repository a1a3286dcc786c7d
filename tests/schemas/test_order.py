import random

import networkx as nx

from goalpath.schemas.graph import in_order


def test_goals_come_in_the_listed_order_as_far_as_the_edges_allow():
    rng = random.Random(0)
    for _ in range(200):
        hidden = [f"g{number}" for number in range(rng.randrange(9))]
        listed = rng.sample(hidden, len(hidden))
        graph = {name: [later for later in hidden[hidden.index(name) + 1 :] if rng.random() < 0.3] for name in listed}
        assert in_order(graph) == list(nx.lexicographical_topological_sort(nx.DiGraph(graph), listed.index))
