// The list of cases, with its search and filters.

const CASES_PER_PAGE = 100;
const MAX_TRIALS_SHOWN = 24;

const runs = new Map(readData("runs"));
const groups = groupByCase();
const STATES = {
  All: () => true,
  Failing: (group) => group.state === "fail",
  Flaky: (group) => group.state === "flaky",
  Errors: (group) => group.counts.error > 0,
  Passing: (group) => group.state === "pass",
  Unverified: (group) => group.unverified,
  Reused: (group) => group.reused,
};
const filter = { state: "All", finding: null, limit: CASES_PER_PAGE };

/** One group per case, those that never pass first. */
function groupByCase() {
  const counts = new Map(readData("counts"));
  const byName = new Map([...counts.keys()].map((name) => [name, []]));
  for (const [key, run] of runs) {
    run.key = key;
    if (!byName.has(run.case)) byName.set(run.case, []);
    byName.get(run.case).push(run);
  }
  const order = ["fail", "flaky", "error", "pass"];
  return [...byName]
    .map(([name, listed]) => buildGroup(name, listed, counts.get(name)))
    .sort((a, b) => order.indexOf(a.state) - order.indexOf(b.state) || a.first - b.first);
}

function buildGroup(name, listed, known) {
  const count = (verdict) => listed.filter((run) => run.verdict === verdict).length;
  const counts = known ?? { pass: count("pass"), fail: count("fail"), error: count("error") };
  const group = {
    name: name ?? "Runs without a case",
    first: listed[0]?.key ?? Number.MAX_SAFE_INTEGER,
    runs: listed.sort((a, b) => a.trial - b.trial),
    counts,
    total: counts.pass + counts.fail + counts.error,
    state: counts.fail ? (counts.pass ? "flaky" : "fail") : counts.error ? "error" : "pass",
    unverified: listed.some((run) => run.unverified),
    reused: listed.some((run) => run.reused),
  };
  for (const run of listed) run.group = group;
  return group;
}

function searchText(run) {
  const terms = run.findings.flatMap((finding) => [LABELS.causes[finding.cause], finding.goal, finding.tool]);
  run.searchText ??= [run.group.name, run.id, run.opening, ...listReasons(run), ...terms].join("\n").toLowerCase();
  return run.searchText;
}

/** Whether a finding has the cause, tool or argument that was chosen in the summary. */
function matchesFindingFilter(finding) {
  const { cause, tool, argument } = filter.finding ?? {};
  return (
    (cause === undefined || finding.cause === cause) &&
    (tool === undefined || finding.tool === tool) &&
    (argument === undefined || finding.differences.some((difference) => difference.argument === argument))
  );
}

function trialLink(run, { faded = false, current = false }) {
  const { sign, word } = VERDICTS[run.verdict];
  const label = `${run.id}: ${word.toLowerCase()}${run.reused ? " (reused)" : ""}`;
  const attributes = { href: `#run=${run.key}`, title: label, "aria-label": label, "aria-current": current || null };
  return el(`a.trial.${run.verdict}.${faded ? "faded" : ""}`, attributes, sign);
}

/** Up to MAX_TRIALS_SHOWN of `wanted`, in order, with as many of each verdict as there is room for. */
function sampleRuns(wanted, current) {
  const seen = { pass: 0, fail: 0, error: 0 };
  const ranked = wanted.map((run) => ({ run, rank: run === current ? -1 : seen[run.verdict]++ }));
  const sample = new Set(ranked.sort((a, b) => a.rank - b.rank).slice(0, MAX_TRIALS_SHOWN).map(({ run }) => run));
  return wanted.filter((run) => sample.has(run));
}

/** A case's runs side by side. Of very many, it first shows a sample of the `wanted` ones. */
function renderTrials(group, wanted, current) {
  const chosen = new Set(wanted);
  const link = (run) => trialLink(run, { faded: !chosen.has(run), current: run === current });
  const first = group.runs.length > MAX_TRIALS_SHOWN ? sampleRuns(wanted, current) : group.runs;
  const strip = el("div.trials", { role: "group", "aria-label": "Trials" }, first.map(link));
  if (first.length < group.runs.length) {
    const showAll = () => {
      strip.replaceChildren(el("div.trials", {}, group.runs.map(link)));
      strip.querySelector("a").focus();
    };
    strip.append(el("button.link", { click: showAll }, `${formatNumber(group.runs.length - first.length)} more`));
  }
  return strip;
}

function caseRow({ group, matching }) {
  const run = matching.find((one) => one.verdict === "fail") ?? matching.find((one) => one.verdict === "error");
  const finding = run?.findings.find(matchesFindingFilter);
  const target = run ?? matching[0];
  const label = { fail: "✗ Failing", flaky: "~ Flaky", error: "! Error", pass: "✓ Passing" }[group.state];
  const leftOut = group.total - group.runs.length;
  return el("li.case", {},
    badge(group.state, label),
    el("div.about", {},
      el("p.clamp", {},
        target ? el("a.name", { href: `#run=${target.key}` }, group.name) : el("span.name", {}, group.name),
        group.unverified && badge("unverified", "? Unverified"),
        group.reused && badge("reused", "↻ Reused"),
        target && !group.name.startsWith(target.opening.slice(0, 40)) && el("span.quiet", {}, target.opening)),
      run && el("p.reason.clamp", {}, finding ? findingLine(finding) : run.reasons[0])),
    renderTrials(group, matching),
    el("span.pass-count", {}, `${formatNumber(group.counts.pass)}/${formatNumber(group.total)}`,
      leftOut > 0 && el("small", {}, `${formatNumber(leftOut)} not listed`)));
}

function drawCases() {
  const terms = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const found = (text) => terms.every((term) => text.includes(term));
  const matches = (run) =>
    (filter.state !== "Errors" || run.verdict === "error") &&
    (!filter.finding || run.findings.some(matchesFindingFilter)) &&
    (!terms.length || found(searchText(run)));
  const rows = groups
    .filter(STATES[filter.state])
    .map((group) => ({ group, matching: group.runs.filter(matches) }))
    .filter(({ group, matching }) => matching.length || (!filter.finding && found(group.name.toLowerCase())));

  const { cause, tool, argument } = filter.finding ?? {};
  const suffix = filter.finding ? ` · ${[LABELS.causes[cause], tool, argument].filter(Boolean).join(" › ")}` : "";
  byId("shown").textContent = printable(`${formatNumber(rows.length)} of ${pluralize(groups.length, "case")}${suffix}`);
  byId("clear").hidden = !filter.finding && !terms.length && filter.state === "All";
  byId("cases").replaceChildren(...rows.slice(0, filter.limit).map(caseRow));
  byId("more").hidden = rows.length <= filter.limit;
  for (const button of byId("states").children) button.setAttribute("aria-pressed", button.value === filter.state);
  for (const button of document.querySelectorAll("[data-filter]")) {
    button.setAttribute("aria-pressed", button.finding === filter.finding);
  }
}

function setFilter(change) {
  Object.assign(filter, { limit: CASES_PER_PAGE }, change);
  drawCases();
}

function initCases() {
  for (const [state, isInState] of Object.entries(STATES)) {
    const count = groups.filter(isInState).length;
    const attributes = { value: state, click: () => setFilter({ state }) };
    if (count) byId("states").append(el("button", attributes, `${state} `, el("b", {}, formatNumber(count))));
  }
  for (const button of document.querySelectorAll("[data-filter]")) {
    button.finding = JSON.parse(button.dataset.filter);
    button.addEventListener("click", () => {
      setFilter({ finding: filter.finding === button.finding ? null : button.finding, state: "All" });
      if (filter.finding) byId("cases").firstChild?.scrollIntoView({ block: "nearest" });
    });
  }
  byId("search").addEventListener("input", () => setFilter({}));
  byId("more").addEventListener("click", () => {
    const shown = filter.limit;
    setFilter({ limit: shown + CASES_PER_PAGE });
    byId("cases").children[shown].querySelector("a")?.focus();
  });
  byId("clear").addEventListener("click", () => {
    byId("search").value = "";
    setFilter({ state: "All", finding: null });
    byId("states").firstChild.focus();
  });
  drawCases();
}
