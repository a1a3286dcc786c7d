"""The search against brute force, on seeded random graphs."""

import random
from itertools import combinations, product

import pytest

from goalpath import score_run
from goalpath.evaluator.assignment import AssignmentProblem, solve
from goalpath.schemas.errors import CannotJudge
from tests.builders import call, case, goal, reply, run, text, together, user


def random_problem(rng):
    goals, events = rng.randint(1, 6), rng.randint(1, 7)
    kinds = [rng.getrandbits(events) | rng.getrandbits(events) for _ in range(rng.randint(1, goals))]
    shared = frozenset(g for g in range(goals) if rng.random() < 0.15)
    replies = sum(1 << e for e in range(events) if shared and rng.random() < 0.3)
    edges = [edge for edge in combinations(range(goals), 2) if rng.random() < 0.25]
    sources = {b: [a] for a, b in edges if a not in shared and rng.random() < 0.2}
    optional = {g for g in range(goals) if rng.random() < 0.2}
    for bound in sorted(sources, reverse=True):
        if bound not in optional:
            optional.difference_update(sources[bound])
    salt = rng.random()
    return AssignmentProblem(
        options=[rng.choice(kinds) & (replies if g in shared else ~replies) for g in range(goals)],
        times=sorted(rng.randrange(events + 2) for _ in range(events)),
        edges=edges,
        optional=frozenset(optional),
        shared=shared,
        must_use=sum(1 << e for e in range(events) if rng.random() < 0.2) & ~replies,
        sources=dict(sorted(sources.items())),
        meets_bound_goal=lambda goal, event, chosen: hash((salt, goal, event, *chosen.values())) % 3 > 0,
    )


def is_solution(problem, met):
    used = [event for g, event in met.items() if g not in problem.shared]
    return (
        all(g in met or g in problem.optional for g in range(len(problem.options)))
        and all(problem.options[g] >> event & 1 for g, event in met.items())
        and len(set(used)) == len(used)
        and not problem.must_use & ~sum(1 << event for event in used)
        and all(problem.times[met[a]] < problem.times[met[b]] for a, b in problem.edges if a in met and b in met)
        and all(
            source in met and problem.meets_bound_goal(g, met[g], {source: met[source]})
            for g, (source,) in problem.sources.items()
            if g in met
        )
    )


def has_solution(problem):
    choices = [
        [e for e in range(len(problem.times)) if options >> e & 1] + [None] * (g in problem.optional)
        for g, options in enumerate(problem.options)
    ]
    return any(is_solution(problem, {g: e for g, e in enumerate(way) if e is not None}) for way in product(*choices))


def test_the_search_finds_an_assignment_exactly_when_brute_force_does():
    rng = random.Random(1)
    solved = 0
    for _ in range(4000):
        problem = random_problem(rng)
        found = solve(problem)
        assert is_solution(problem, found) if found is not None else not has_solution(problem), problem
        solved += found is not None
    assert 500 < solved < 3500


def random_task(rng):
    """Goals and events as (tool, value). The tool `say` is a reply, `set` a write, and a value of None is any."""
    tools = ["get", "set", "say"]
    goals = [(rng.choice(tools), rng.choice([1, 2, None])) for _ in range(rng.randint(1, 5))]
    edges = [edge for edge in combinations(range(len(goals)), 2) if rng.random() < 0.3]
    events = [(tool, value or rng.choice([1, 2])) for tool, value in goals if rng.random() < 0.95]
    events += [(rng.choice(tools), rng.choice([1, 2])) for _ in range(rng.randint(0, 2))]
    events = [event for _, event in sorted((n + rng.gauss(0, 1.2), event) for n, event in enumerate(events))]
    messages = []
    for event in events:
        if messages and "say" not in (event[0], messages[-1][0][0]) and rng.random() < 0.2:
            messages[-1].append(event)
        else:
            messages.append([event])
    return goals, edges, messages


def passes_by_brute_force(goals, edges, messages):
    events = [(time, *event) for time, message in enumerate(messages) for event in message]
    fitting = [[n for n, (_, t, v) in enumerate(events) if t == tool and value in (v, None)] for tool, value in goals]
    writes = {n for n, (_, tool, _) in enumerate(events) if tool == "set"}
    for way in product(*fitting):
        calls = [n for n in way if events[n][1] != "say"]
        in_order = all(events[way[a]][0] < events[way[b]][0] for a, b in edges)
        if in_order and len(set(calls)) == len(calls) and writes <= set(calls):
            return True
    return False


def test_verdicts_equal_brute_force_and_every_failure_has_a_reason():
    rng = random.Random(2)
    passed = 0
    for _ in range(1500):
        goals, edges, messages = task = random_task(rng)
        names = [f"{tool}-{n}" for n, (tool, _) in enumerate(goals)]
        details = [
            text(name, *[value] * bool(value)) if tool == "say" else goal(name, {"x": value} if value else {})
            for name, (tool, value) in zip(names, goals, strict=True)
        ]
        rng.shuffle(details)
        steps = [
            reply(f"It is {m[0][1]}.") if m[0][0] == "say" else together(*((t, {"x": v}, "ok") for t, v in m))
            for m in messages
        ]
        graph = " ".join(f"{names[a]}>{names[b]}" for a, b in edges)
        verdict = score_run(case(*details, edges=graph), run(user("Hi"), *steps))
        assert verdict.verdict == ("pass" if passes_by_brute_force(*task) else "fail"), task
        assert bool(verdict.reasons) == (verdict.verdict == "fail")
        passed += verdict.verdict == "pass"
    assert 300 < passed < 1200


def test_a_search_that_outgrows_its_budget_does_not_guess():
    with pytest.raises(CannotJudge, match="budget"):
        solve(AssignmentProblem([0b11, 0b11], [0, 1], [(0, 1)]), budget=1)


@pytest.mark.parametrize(("pairs", "verdict"), [(40, "pass"), (39, "fail")])
def test_many_similar_chains_are_judged_without_trying_every_order(pairs, verdict):
    goals = [goal(f"{tool}-{n}") for n in range(40) for tool in ("get_a", "get_b")]
    edges = " ".join(f"get_a-{n}>get_b-{n}" for n in range(40))
    steps = [call("get_b"), *[call("get_a"), call("get_b")] * pairs, call("get_a")]
    assert score_run(case(*goals, edges=edges), run(*steps)).verdict == verdict
