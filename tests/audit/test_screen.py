import os
import sys
from contextlib import contextmanager

import pexpect
import pyte

from goalpath import audit_log
from tests.audit.datasets import pay_case, paying

ROWS, COLUMNS = 24, 100
DOWN, PAGE_DOWN, END, BACKSPACE, CTRL_S = "\x1b[B", "\x1b[6~", "\x05", "\x7f", "\x13"


class Review:
    def __init__(self, child):
        self.child, self.screen = child, pyte.Screen(COLUMNS, ROWS)
        self.stream = pyte.Stream(self.screen)

    def press(self, keys, *awaited):
        """Types, and waits until the screen shows all of `awaited`."""
        self.child.send(keys)
        while not all(text in "\n".join(self.screen.display) for text in awaited):
            self.stream.feed(self.child.read_nonblocking(4096, timeout=120))

    def column_of(self, text):
        return next(line.index(text) for line in self.screen.display if text in line)


@contextmanager
def reviewing(folder):
    arguments = ["-m", "goalpath", "audit", "review", str(folder.cases), "--by", "ana", "--probes", "0"]
    options = {"encoding": "utf-8", "dimensions": (ROWS, COLUMNS), "env": os.environ | {"TERM": "xterm"}}
    with pexpect.spawn(sys.executable, arguments, **options) as child:
        review = Review(child)
        review.press("", "[a]ccept")
        yield review
        child.expect(pexpect.EOF, timeout=120)
    assert child.exitstatus == 0


def rulings(folder):
    return [(e.event, e.case, e.reason, e.remark) for e in audit_log(folder.cases).events if e.role]


def test_a_review_shows_both_sides_takes_rulings_and_resumes(folder):
    folder.add_bills(2, wrong=True)
    folder.add_run("pay", "pay-3", paying(50))
    folder.challenges()
    with reviewing(folder) as review:
        review.press("", "3 to go", "amount = 500", "amount 500 → 50", "fail → pass: pay-1", "the story: contains 50")
        assert review.column_of("amount = 500") < COLUMNS / 2 <= review.column_of("amount 500 → 50")
        review.press("a\r", "Give a reason")
        review.press("quite sure\r", "2 to go")
        review.press("s\r", "1 to go")
        review.press("q", "2 items still open", "After: 3 of 7 pass under version 2")
    assert folder.label() == pay_case(50)
    skipped = rulings(folder)[1][1]
    [other] = {"bad-0", "bad-1"} - {skipped}
    with reviewing(folder) as review:
        review.press("", f"| {other}")
        review.press("rno\r", f"| {skipped}")
        review.press("e" + DOWN * 12 + END + BACKSPACE + "x" + CTRL_S, "is not valid JSON")
        review.press(BACKSPACE + "9" + CTRL_S + "with tax\r", "Nothing is open")
    assert rulings(folder)[2:] == [("reject", other, "no", None), ("accept", skipped, "with tax", "edited")]
    assert folder.label(skipped)["goal_details"][0]["args"]["amount"] == 159


def test_long_and_hostile_text_can_be_read_and_a_late_ruling_is_kept(folder):
    folder.add("pay", pay_case(500, story="Pay 50. \x1b[2J" + "Please. " * 160 + "Farewell."))
    folder.add_bills(1)
    [challenge] = folder.challenges()
    with reviewing(folder) as review:
        review.press("", r"\x1b[2J", "more lines")
        review.press(PAGE_DOWN * 2, "Farewell.")
        folder.rule(challenge, accept=False, by="bo")
        review.press("asure\r", "rejected by bo", "No challenge")
        review.press("afine\r", "Nothing is open")
    assert [remark for *_, remark in rulings(folder)] == [None, "too late to count", "undisputed label, confirmed"]


def test_the_policy_and_each_transcript_open_beside_the_challenge(folder, tmp_path):
    (tmp_path / "policy.md").write_text("Pay only what is due.")
    folder.challenges(policy=tmp_path / "policy.md")
    with reviewing(folder) as review:
        review.press("", "Where its values came from")
        review.press("p", "Pay only what is due.", "amount 500 → 50")
        review.press("t", "Transcript 1 of 2", "Pay my invoice.")
        review.press("t", "pay-2, message 1")
        review.press("q", "Current label")
        review.press("q", "still open")
    assert rulings(folder) == []
