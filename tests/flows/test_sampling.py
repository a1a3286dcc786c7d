import gc
import weakref

import pytest

from goalpath import InputError, coverage, import_runs, score
from tests.flows.shop import CANCEL, EMPTY, INVALID, LOOK, POLICY, REFUND, REFUSED, TOOLS, traffic, write_log


def count_cases(imported):
    return {group.describe(): len(group.cases) for group in imported.sample.groups}


def tools_of(folder, name):
    return [tool for tool in ("get_order", "get_policy") if tool in (folder / "runs" / f"{name}.json").read_text()]


def test_each_group_gets_a_case_before_any_gets_a_second(tmp_path):
    runs = traffic((300, LOOK, CANCEL), (110, LOOK), (2, EMPTY), (1, REFUSED))
    groups = [
        "cancel_order",
        "answer from get_order",
        "answer from get_order, which finds nothing",
        "refund_order fails",
    ]
    for size, expected in [(2, [1, 1, 0, 0]), (4, [1, 1, 1, 1]), (9, [5, 2, 1, 1])]:
        imported = import_runs(runs, tmp_path / str(size), sample=size)
        counts = count_cases(imported)
        assert (list(counts), sum(counts.values())) == (groups, size)
        assert list(counts.values()) == expected
    assert score(tmp_path / "9/cases", tmp_path / "9/runs").exit_status == 0
    assert coverage(tmp_path / "4/cases", runs=runs).traffic_share == 1


def test_the_first_run_of_a_group_is_typical_and_the_next_differs(tmp_path):
    runs = traffic((3, POLICY, LOOK, CANCEL), (2, CANCEL), (20, LOOK, CANCEL))
    [group] = import_runs(runs, tmp_path, sample=3).sample.groups
    first, *others = (tools_of(tmp_path, name) for name in group.cases)
    assert (first, sorted(others)) == (["get_order"], [[], ["get_order", "get_policy"]])


def test_a_repeated_request_is_picked_last(tmp_path):
    common, rare = traffic((2, CANCEL))
    assert {path.stem for path in import_runs([*[common] * 9, rare], tmp_path, sample=2).cases} == {"r0", "r1"}


def test_cases_note_their_share_and_keep_their_tags(tmp_path):
    imported = import_runs(traffic((6, CANCEL), (2, REFUND), tags=["eu", "web"]), tmp_path, sample=3)
    assert [(case.tags, case.goalpath.origin.notes[0]) for case in imported.cases.values()] == [
        *[(("eu", "web"), "Stands for 37.5% of traffic: cancel_order (6 runs, shared by 2 cases).")] * 2,
        (("eu", "web"), "Stands for 25% of traffic: refund_order (2 runs)."),
    ]


@pytest.mark.parametrize(("tags", "kept"), [("eu", ("eu",)), ({"tier": 2}, ("tier:2",)), (None, ()), ([7], ("7",))])
def test_tags_are_kept_without_a_sample_too(tmp_path, tags, kept):
    assert [case.tags for case in import_runs(traffic((1, CANCEL), tags=tags), tmp_path).cases.values()] == [kept]


def test_faulty_and_unfinished_runs_are_passed_over(tmp_path):
    runs = [
        *traffic((200, INVALID), (1, CANCEL), (3, ("delete_all", {}, "ok"))),
        *traffic((5, REFUND), error="timeout"),
    ]
    imported = import_runs(runs, tmp_path, sample=5, tools=TOOLS)
    assert [(group.cases, group.all_faulted) for group in imported.sample.groups] == [(("r200",), False), ((), True)]
    assert (imported.sample.passed_over, imported.sample.unfinished, imported.problems) == (203, 5, ())


@pytest.mark.parametrize("place", ["out/cases/rules.yaml", "elsewhere.yaml"])
def test_a_run_that_breaks_a_rule_is_passed_over(cli, tmp_path, place):
    (tmp_path / "out/cases").mkdir(parents=True)
    (tmp_path / place).write_text("rules:\n  look-first: {calls: writes, after: get_order}")
    log = write_log(tmp_path / "log.jsonl", traffic((9, CANCEL), (1, LOOK, CANCEL), (2, REFUND)))
    options = ["--rules", tmp_path / place] * place.startswith("elsewhere")
    result = cli("import", log, "--sample", 3, "-o", tmp_path / "out", *options)
    assert (result.exit_code, [path.stem for path in tmp_path.glob("out/cases/*.json")]) == (0, ["r9"])
    assert "83.3%  cancel_order: r9\n  16.7%  refund_order: every run has a fault" in result.stdout


def test_a_run_that_gives_no_case_makes_way_for_the_next(tmp_path):
    silent, answered = traffic((2,))
    silent = silent.model_copy(update={"messages": silent.messages[:1]})
    assert [path.stem for path in import_runs([silent, answered], tmp_path / "a", sample=1).cases] == ["r1"]
    assert "No run is fit" in import_runs([silent], tmp_path / "b", sample=1).problems[0]


def test_sampling_again_changes_nothing(cli, tmp_path):
    log = write_log(tmp_path / "log.jsonl", traffic((150, CANCEL), (90, LOOK)))
    first, second = (cli("import", log, "--sample", 12, "-o", tmp_path / "out") for _ in range(2))
    assert (first.exit_code, second.exit_code, first.stdout) == (0, 0, second.stdout)
    assert (len(list(tmp_path.glob("out/*"))), len(list(tmp_path.glob("out/*/*")))) == (2, 24)


def test_a_larger_sample_updates_the_shares_and_keeps_an_edit(tmp_path):
    runs = traffic((4, CANCEL), (4, REFUND))
    kept, edited = import_runs(runs, tmp_path, sample=2).cases
    edited.write_text(edited.read_text().replace("It is about", "Help with"))
    [problem] = import_runs(runs, tmp_path, sample=4).problems
    assert (edited.name in problem, "Help with" in edited.read_text()) == (True, True)
    assert ("Stands for 25%" in kept.read_text(), len(list(tmp_path.glob("cases/*")))) == (True, 4)


def test_a_stream_of_runs_is_not_kept_in_memory(tmp_path):
    seen, alive = [], []

    def stream():
        for _ in range(200):
            [run] = traffic((1, CANCEL))
            seen.append(weakref.ref(run))
            yield run
        gc.collect()
        alive.extend(filter(None, (reference() for reference in seen)))

    assert len(import_runs(stream(), tmp_path, sample=2).cases) == 2
    assert len(alive) < 5


def test_a_log_is_never_replaced_by_its_sample(tmp_path):
    log = write_log(tmp_path / "runs/r0.json", traffic((3, CANCEL)))
    before = log.read_bytes()
    with pytest.raises(InputError, match="is an input"):
        import_runs(log, tmp_path, sample=1, overwrite=True)
    assert log.read_bytes() == before


@pytest.mark.parametrize("options", [{"sample": 0}, {"sample": 1, "merge": True}, {"rules": "rules.yaml"}])
def test_options_that_do_not_fit_are_refused(tmp_path, options):
    with pytest.raises(InputError, match="sample"):
        import_runs(traffic((1, CANCEL)), tmp_path, **options)
