"""Audits on two real git branches, merged in both directions."""

import json
import subprocess

import pytest

from goalpath import InputError, audit_export, audit_log, audit_propose, audit_restore, audit_rule, grade, score
from tests.audit.datasets import paying
from tests.builders import case_data, goal, write
from tests.grader.tables import table

START = {"first": "a", "second": "b"}


class Labels:
    """One label with two values, `first` and `second`, in a git repository."""

    def __init__(self, root, order):
        self.root, self.order = root, order
        self.create()
        self.git("init", "-b", "base")

    def git(self, *arguments, check=True):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.run(["git", *identity, *arguments], cwd=self.root, check=check, capture_output=True)

    def commit(self):
        self.git("add", ".")
        self.git("commit", "--allow-empty", "-m", "work")

    def merge(self, one, two, *options):
        """Do each piece of work on a branch of its own, and merge them."""
        self.commit()
        base = self.git("rev-parse", "HEAD").stdout.decode().strip()
        for branch, work in (("one", one), ("two", two)):
            self.git("checkout", "-B", branch, base)
            work()
            self.commit()
        self.git("checkout", self.order[0])
        self.git("merge", self.order[1], "-m", "merge", *options)

    def propose(self, **values):
        places = {self.places[key]: value for key, value in values.items()}
        found = audit_propose(self.path, self.name, values=places, evidence=["Page 3."], rationale="Typo.", by="cy")
        return found.challenges[0].id

    def rule(self, challenge_id, accept=True, by="ana"):
        return audit_rule(self.path, challenge_id, accept=accept, by=by, reason="I checked.")

    def change(self, **values):
        self.rule(self.propose(**values))

    def edit(self, **values):
        self.save(START | values)
        audit_log(self.path)

    def statuses(self):
        return {event.id: event.status for event in audit_log(self.path).events if event.event == "challenge"}

    def replayed(self):
        """The values that the log leads to. Each version must start from the one before."""
        label = None
        for event in audit_log(self.path).events:
            for change in event.changes if event.version else ():
                if change.case == self.name:
                    assert change.before == label
                    label = change.after
        return self.values_in(label)

    def agreed(self):
        """The values, which the log, the latest version and the files must agree on."""
        used, version = self.used()
        assert (self.replayed(), version) == (used, audit_log(self.path).dataset_version)
        return used


class Cases(Labels):
    name, places = "pay", {"first": "pay.first", "second": "tell.second"}

    def create(self):
        self.path, self.runs = self.root / "cases", self.root / "run.json"
        self.runs.write_text(paying(50, case="pay").model_dump_json())
        self.save(START)

    def save(self, values):
        label = case_data(goal("pay", {"first": values["first"]}), goal("tell", {"second": values["second"]}))
        self.path.mkdir(exist_ok=True)
        (self.path / "pay.json").write_text(json.dumps(label, indent=2) + "\n")

    def values_in(self, label):
        return {key: value for one in label["goal_details"] for key, value in one["args"].items()}

    def used(self):
        version = score(self.path, self.runs).dataset_version
        return self.values_in(json.loads((self.path / "pay.json").read_text())), version


class Rows(Labels):
    name, places = "Why?", {"first": "expected", "second": "context"}

    def create(self):
        self.path, self.outputs = self.root / "key.csv", table(self.root / "out.csv", "input output", ("Why?", "x"))
        self.save(START)

    def save(self, values):
        table(self.path, "input expected context", ("Why?", values["first"], values["second"]))

    def values_in(self, label):
        return {key: label[place] for key, place in self.places.items()}

    def used(self):
        grades = grade(self.outputs, "exact_match", reference=self.path)
        audit_export(self.path, exported := self.root / "export.json")
        [row] = json.loads(exported.read_text())
        exported.unlink()
        assert row["expected"] == grades.rows[0].expected
        return self.values_in(row), grades.dataset_version


@pytest.fixture(params=[("one", "two"), ("two", "one")], ids="-".join)
def order(request):
    return request.param


@pytest.fixture(params=[Cases, Rows])
def labels(request, tmp_path, order):
    return request.param(tmp_path, order)


def test_accepted_changes_to_two_values_of_one_label_are_both_kept(labels):
    first, second = labels.propose(first="x"), labels.propose(second="y")
    labels.merge(lambda: labels.rule(first), lambda: labels.rule(second))
    assert labels.agreed() == {"first": "x", "second": "y"}
    assert audit_log(labels.path).dataset_version == 3 and set(labels.statuses().values()) == {"accepted"}


def test_audits_that_began_on_each_branch_are_joined(labels):
    labels.merge(lambda: labels.change(first="x"), lambda: labels.change(second="y"))
    assert labels.agreed() == {"first": "x", "second": "y"}


@pytest.mark.parametrize("accept", [True, False])
def test_the_same_ruling_on_both_branches_is_not_a_conflict(labels, accept):
    challenge = labels.propose(first="x")
    labels.merge(lambda: labels.rule(challenge, accept), lambda: labels.rule(challenge, accept, by="bo"))
    assert labels.agreed()["first"] == ("x" if accept else "a")


def test_a_ruling_and_an_edit_of_anmake_near_miss_are_both_kept(labels):
    challenge = labels.propose(first="x")
    labels.merge(lambda: labels.rule(challenge), lambda: labels.edit(second="y"))
    assert labels.agreed() == {"first": "x", "second": "y"}


def test_an_edit_that_both_branches_logged_does_not_undo_a_later_ruling(labels):
    labels.propose(second="y")
    labels.save(START | {"first": "w"})
    labels.merge(lambda: labels.change(first="x"), lambda: audit_log(labels.path))
    assert labels.agreed()["first"] == "x"


@pytest.mark.parametrize("accept", [True, False])
def test_opposite_rulings_are_a_conflict_until_someone_rules_again(labels, accept):
    challenge, other = labels.propose(first="x"), labels.propose(second="y")
    labels.merge(lambda: labels.rule(challenge), lambda: (labels.rule(challenge, False, "bo"), labels.rule(other)))
    assert labels.statuses() == {challenge: "conflict", other: "accepted"}
    for blocked in (
        labels.used,
        lambda: labels.propose(first="z"),
        lambda: audit_restore(labels.path, 1, by="a", reason="b"),
    ):
        with pytest.raises(InputError, match=f"merge conflict.*audit rule .* {challenge} --accept"):
            blocked()
    labels.rule(challenge, accept, by="cy")
    assert labels.agreed() == {"first": "x" if accept else "a", "second": "y"}
    assert labels.statuses()[challenge] == ("accepted" if accept else "rejected")
    overruled = [event.by for event in audit_log(labels.path).events if event.remark == "overruled after a merge"]
    assert overruled == ["bo" if accept else "ana"]


@pytest.mark.parametrize("accept", [True, False])
def test_two_accepted_changes_to_one_value_are_a_conflict(labels, accept):
    values = {labels.propose(first=value): value for value in "xy"}
    first, second = values
    labels.merge(lambda: labels.rule(first), lambda: labels.rule(second), "-Xours")
    with pytest.raises(InputError, match="another branch changed the same value"):
        labels.used()
    [disputed] = [key for key, status in labels.statuses().items() if status == "conflict"]
    [other] = values.keys() - {disputed}
    labels.rule(disputed, accept)
    assert labels.agreed()["first"] == values[disputed if accept else other]


@pytest.mark.parametrize("accept", [True, False])
def test_a_ruling_and_an_edit_of_the_same_value_are_a_conflict(labels, order, accept):
    challenge = labels.propose(first="x")
    keep_the_edit = "-Xours" if order[0] == "two" else "-Xtheirs"
    labels.merge(lambda: labels.rule(challenge), lambda: labels.edit(first="w"), keep_the_edit)
    assert labels.statuses() == {challenge: "conflict"}
    labels.rule(challenge, accept)
    assert labels.agreed()["first"] == ("x" if accept else "w")


@pytest.mark.parametrize("edit", [{"first": "y"}, {"second": "y"}])
@pytest.mark.parametrize("side", ["-Xours", "-Xtheirs"])
def test_between_two_edits_the_file_decides(tmp_path, order, edit, side):
    rows = Rows(tmp_path, order)
    rows.propose(first="z")
    rows.merge(lambda: rows.edit(first="x"), lambda: rows.edit(**edit), side)
    assert ",".join(rows.agreed().values()) in rows.path.read_text()


def test_a_conflict_that_two_branches_settle_differently_is_a_conflict_again(labels):
    challenge = labels.propose(first="x")
    for _ in range(2):
        labels.merge(lambda: labels.rule(challenge), lambda: labels.rule(challenge, False, "bo"))
        assert labels.statuses() == {challenge: "conflict"}
    labels.rule(challenge)
    assert labels.agreed()["first"] == "x"


def test_goals_added_on_each_branch_are_both_in_the_next_version(tmp_path, order):
    cases = Cases(tmp_path, order)
    goals = [goal(name, {}) for name in ("early", "a", "b", "c", "late")]

    def replace_with(listed):
        file = write(tmp_path / "new.json", case_data(*listed))
        found = audit_propose(cases.path, "pay", replacement=file, evidence=["x"], rationale="y", by="cy")
        cases.rule(found.challenges[0].id)
        file.unlink()

    replace_with(goals[1:-1])
    cases.merge(lambda: replace_with(goals[:-1]), lambda: replace_with(goals[1:]))
    last = audit_log(cases.path).events[-1]
    assert (last.event, last.changes[0].after) == ("accept", case_data(*goals))


def test_the_commands_report_a_conflict_and_an_earlier_version_still_scores(cli, tmp_path, order):
    cases = Cases(tmp_path, order)
    challenge = cases.propose(first="x")
    cases.merge(lambda: cases.rule(challenge), lambda: cases.rule(challenge, False, "bo"))
    scored, log = cli("score", cases.path, cases.runs), cli("audit", "log", cases.path)
    assert scored.exit_code == 2 and "rejected by bo" in scored.stderr
    assert "(conflict)" in log.stdout and "merge conflict in pay" in log.stderr
    assert score(cases.path, cases.runs, dataset_version=1).dataset_version == 1
    assert cli("audit", "rule", cases.path, challenge, "--reject", "--by", "cy", "--reason", "No.").exit_code == 0
    assert cases.agreed() == START
