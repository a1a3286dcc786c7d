import random
from itertools import combinations

import pytest

from goalpath import score_run, to_mermaid
from goalpath.report.diagram import lay_out_goals, print_graph
from tests.builders import call, case, goal, run, text

DIAMOND = case(goal("a", {"x": 1}), goal("b"), goal("c"), text("tell", 5), edges="a>b>tell a>c>tell")


def test_edges_run_in_lanes_beside_the_goals(capsys):
    print_graph(DIAMOND)
    assert capsys.readouterr().out.splitlines() == [
        "●   a  call a",
        "│     x: 1",
        "├─● b  call b",
        "│ │   after a",
        "● │ c  call c",
        "│ │   after a",
        "●─╯ tell  reply",
        "      after b, c",
        "      keywords: 5",
        "      example, compared only by a judge: 5",
    ]


def test_a_verdict_adds_each_goals_status_and_every_reason(capsys):
    print_graph(DIAMOND, score_run(DIAMOND, run(call("b"), call("a", {"x": 1}), call("delete_all"))))
    printed = capsys.readouterr().out
    assert "✓   a  call a  met, message 3" in printed
    assert "↕ b  call b  out of order, message 1" in printed
    assert "✗ │ c  call c  missed" in printed
    assert "c() was never called." in printed
    assert "✗ delete_all() in message 5 is a write that meets no goal." in printed


def test_a_wide_graph_names_its_edges_without_lanes(capsys):
    names = [f"get-{number}" for number in range(30)]
    print_graph(case(*map(goal, names), goal("sum"), edges=" ".join(f"{name}>sum" for name in names)))
    printed = capsys.readouterr().out
    assert "│" not in printed
    assert f"after {', '.join(names)}" in printed


def test_rules_are_put_into_words(capsys):
    matchers = {"id": {"from_result": {"goal": "open", "path": "id"}}, "sum": {"tolerance": 0.5}}
    close = goal("close", {"id": 1, "sum": 2, "note": "x"}, {"note": "ignore"}, matchers=matchers, extra_args="forbid")
    print_graph(case(goal("open"), close, forbidden=["wipe_*"]))
    printed = capsys.readouterr().out
    for line in ("after open", "id: id in the result of open", "sum: 2 (within 0.5)", "note: anything"):
        assert line in printed
    assert "other arguments: none" in printed
    assert "Forbidden: wipe_*" in printed


@pytest.mark.parametrize("seed", range(20))
def test_no_edge_runs_through_another_goal(seed):
    rng = random.Random(seed)
    names = [f"g{number}" for number in range(9)]
    edges = rng.sample(list(combinations(names, 2)), 10)
    nodes = lay_out_goals(case(*map(goal, rng.sample(names, 9)), edges=" ".join(map(">".join, edges))))
    assert {(nodes[first].name, node.name) for node in nodes for first in node.after} == set(edges)
    for row, node in enumerate(nodes):
        for first in node.after:
            assert first < row
            assert nodes[first].lane not in {between.lane for between in nodes[first + 1 : row]}


def test_mermaid_has_every_edge_and_names_the_broken_one():
    lines = to_mermaid(DIAMOND, verdict=score_run(DIAMOND, run(call("b"), call("a", {"x": 1})))).splitlines()
    assert lines[:2] == ["flowchart TD", '    g0["a<br>call a<br>x: 1<br>✓ met"]:::met']
    assert [line.strip() for line in lines[5:9]] == ["g0 -. broken .-> g1", "g0 --> g2", "g1 --> g3", "g2 --> g3"]


def test_a_name_cannot_leave_its_mermaid_label():
    _, line = to_mermaid(case(text('a"]\nclick g0 <b>`_x_'))).splitlines()
    assert line == '    g0["a#34;#93;#10;click g0 #60;b#62;#96;#95;x#95;<br>reply"]'
