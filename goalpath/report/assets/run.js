// The view of one run: why it failed, and its goal graph beside its transcript.

let details;

/** Transcripts and cases are most of the page, so they are parsed only when a run is first opened. */
function loadDetails(run) {
  details ??= { transcripts: new Map(readData("transcripts")), cases: new Map(readData("cases")) };
  return { turns: details.transcripts.get(run.key), caseData: details.cases.get(run.case) };
}

function runHeader(run) {
  const { sign, word } = VERDICTS[run.verdict];
  const goals = run.goals.filter((goal) => goal.status !== "skipped");
  const met = goals.filter((goal) => goal.status === "met");
  const facts = [
    run.id !== run.group.name && `Run ${run.id}`,
    goals.length > 0 && `${met.length} of ${pluralize(goals.length, "goal")} met`,
    run.calls > 0 && pluralize(run.calls, "call"),
    run.usage,
  ];
  return el("header.run-head", {},
    el("a.button", { href: addressOf(), title: "Esc" }, `← All ${UNIT}s`),
    el("div.about", {},
      el("h1", { tabindex: -1 }, run.group.name, badge(run.verdict, `${sign} ${word}`),
        run.unverified && badge("unverified", "? Unverified"),
        run.reused && badge("reused", "↻ Reused")),
      el("p.quiet", {}, facts.filter(Boolean).join(" · "))),
    run.group.runs.length > 1 && renderTrials(run.group, run.group.runs, run));
}

function reasonsCard(run, chooseFinding) {
  const title = { fail: "Why it failed", error: "Why it could not be judged", pass: "This pass assumes" };
  const items = [
    ...run.findings.map((finding) => el("button", { click: () => chooseFinding(finding) },
      el("span.clamp", {}, findingLine(finding)))),
    ...run.reasons.map((reason) => el("p", {}, reason)),
  ];
  if (!items.length) return null;
  return el(`section.card.reasons.${run.verdict}`, {},
    el("h2", {}, title[run.verdict], items.length > 1 && `: ${items.length} reasons`),
    el(items.length > 2 ? "ul.many" : "ul", {}, items.map((item) => el("li", {}, item))));
}

/** Opens `row` and shows its call or reply: in the transcript, and for narrow screens in the row too. */
function showRow(row, rows, pane) {
  for (const other of rows) {
    other.button.setAttribute("aria-expanded", other === row);
    other.item.querySelector(".detail")?.remove();
  }
  const card = showInPane(pane, row.at, true);
  const what = row.status === "missed" && !row.outside ? "Nearest miss in" : "In";
  row.item.append(el("div.detail", {},
    renderRowDetail(row, rows),
    card && el("button.link", { click: () => card.focus() }, `${what} message ${row.at.message + 1} →`),
    card && el("div.copy", {}, card.cloneNode(true))));
}

function drawRun(run, address) {
  const { turns, caseData } = loadDetails(run);
  const rows = buildRows(run, caseData?.nodes ?? []);
  const pane = el("div.pane", { tabindex: 0, role: "region", "aria-label": "Transcript" },
    renderTranscript(run, turns));
  const rowOf = (finding) => rows.find((row) => row.findings.includes(finding));
  const choose = (row) => {
    showRow(row, rows, pane);
    row.button.scrollIntoView({ block: "nearest" });
    history.replaceState(null, "", runAddress(run, { goal: row.name, finding: row.findings[0] && nameFinding(row.findings[0]) }));
    keepGoal(row);
  };
  const keepGoal = (row) => {
    for (const link of byId("run").querySelectorAll("a.trial")) link.href = runAddress(link.run, { goal: row.name });
  };
  const chooseFinding = (finding) => {
    choose(rowOf(finding));
    rowOf(finding).button.focus();
  };
  const remarks = [
    !caseData && run.goals.length > 0 && "The graph was left out to keep the page quick.",
    run.unverified && LABELS.unverified,
    run.reused && LABELS.reused,
    ...run.notes,
  ];
  byId("run").replaceChildren(
    runHeader(run),
    el("div.columns", {},
      el("div.findings", {},
        reasonsCard(run, chooseFinding),
        (caseData || rows.length > 0) && el("section.card.goals", {},
          el("h2", {}, "Goals"), renderGraph(rows, choose), caseData?.rules.length > 0 && renderPairs(caseData.rules)),
        caseData && caseData.story !== turns?.[0]?.text &&
          el("section.card", {}, el("h2", {}, "Story"), el("p.story", {}, caseData.story)),
        remarks.filter(Boolean).map((remark) => el("p.quiet", {}, remark))),
      el("section.card.transcript", {}, el("h2", {}, "Transcript"), pane)));
  const named = run.findings.find((finding) => nameFinding(finding) === address.finding);
  const chosen = rows.find((row) => row.name === address.goal && (!named || row.findings.some((one) => nameFinding(one) === address.finding)));
  const first = chosen ?? rowOf(named ?? bestFinding(run)) ?? rows[0];
  byId("run").querySelector("h1").focus({ preventScroll: true });
  if (!first) return;
  showRow(first, rows, pane);
  if (chosen) keepGoal(chosen);
  first.item.scrollIntoView({ block: "nearest" });
}
