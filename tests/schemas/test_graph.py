import pytest
from pydantic import ValidationError

from goalpath.schemas.graph import build_graph, topological_order
from tests.builders import case, goal


def test_goals_keep_their_listed_order_as_far_as_edges_and_bindings_allow():
    bound = goal("b", matchers={"id": {"from_result": {"goal": "a"}}})
    tangled = case(goal("z"), bound, goal("c"), goal("a"), goal("y"), edges="y>c")
    assert topological_order(build_graph(tangled.goals, tangled.named_goals)) == ["z", "a", "b", "y", "c"]


def test_each_cycle_is_named_once():
    with pytest.raises(ValidationError) as raised:
        case(*map(goal, "sabcde"), edges="s>a>b>c>a d>d c>e")
    assert str(raised.value.errors()[0]["ctx"]["error"]).splitlines() == [
        "goals form a cycle (a → b → c → a). Remove one of these edges.",
        "goals form a cycle (d → d). Remove one of these edges.",
    ]
