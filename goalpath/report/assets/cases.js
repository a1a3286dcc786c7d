// The list of cases, with its search and filters.

const CASES_PER_PAGE = 100;
const MAX_TRIALS_SHOWN = 24;

const runs = new Map(readData("runs"));
// A scan has no cases, so its list has a row for each run.
const UNIT = byId("overview").dataset.unit;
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
const filter = { state: "All", finding: null, terms: [], limit: CASES_PER_PAGE };
let drawnAddress = null;

/** One group per case, those that never pass first. */
function groupByCase() {
  const counts = new Map(readData("counts"));
  const byName = new Map([...counts.keys()].map((name) => [name, []]));
  const seen = new Map();
  for (const [key, run] of runs) {
    run.key = key;
    const name = JSON.stringify([run.case, run.id]);
    run.nth = seen.get(name) ?? 0;
    seen.set(name, run.nth + 1);
    const group = UNIT === "run" ? run.id : run.case;
    if (!byName.has(group)) byName.set(group, []);
    byName.get(group).push(run);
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

const findingText = (finding) => [LABELS.causes[finding.cause], finding.goal, finding.tool, finding.reason].join("\n").toLowerCase();

function searchText(run) {
  const names = [run.group.name, run.id, run.opening, ...run.tools, ...run.goals.map((goal) => goal.name)];
  run.searchText ??= [...names, ...run.reasons, ...run.findings.map(findingText)].join("\n").toLowerCase();
  return run.searchText;
}

/** Of the findings that pass the filter, the first with most of the search terms. */
function bestFinding(run) {
  const count = (finding) => filter.terms.filter((term) => findingText(finding).includes(term)).length;
  const passing = run.findings.filter(matchesFindingFilter);
  return (passing.length ? passing : run.findings).toSorted((a, b) => count(b) - count(a))[0];
}

function matchAddress(run) {
  const finding = bestFinding(run);
  return runAddress(run, { finding: finding && nameFinding(finding) });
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
  const attributes = { href: matchAddress(run), title: label, "aria-label": label, "aria-current": current || null };
  return Object.assign(el(`a.trial.${run.verdict}.${faded ? "faded" : ""}`, attributes, sign), { run });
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
  const isHit = (one) => one.findings.some((finding) => filter.terms.some((term) => findingText(finding).includes(term)));
  const run = matching.find(isHit) ?? matching.find((one) => one.verdict === "fail") ?? matching.find((one) => one.verdict === "error");
  const finding = run && bestFinding(run);
  const target = run ?? matching[0];
  const label = { fail: "✗ Failing", flaky: "~ Flaky", error: "! Error", pass: "✓ Passing" }[group.state];
  const leftOut = group.total - group.runs.length;
  return el("li.case", {},
    badge(group.state, label),
    el("div.about", {},
      el("p.clamp", {},
        target ? el("a.name", { href: matchAddress(target) }, group.name) : el("span.name", {}, group.name),
        group.unverified && badge("unverified", "? Unverified"),
        group.reused && badge("reused", "↻ Reused"),
        target && !group.name.startsWith(target.opening.slice(0, 40)) && el("span.quiet", {}, target.opening)),
      run && el("p.reason.clamp", {}, finding ? findingLine(finding) : run.reasons[0])),
    renderTrials(group, matching),
    el("span.pass-count", {}, `${formatNumber(group.counts.pass)}/${formatNumber(group.total)}`,
      leftOut > 0 && el("small", {}, `${formatNumber(leftOut)} not listed`)));
}

function drawCases() {
  const { terms } = filter;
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
  const matched = rows.reduce((sum, row) => sum + row.matching.length, 0);
  const prefix = UNIT === "case" && matched && (filter.finding || terms.length) ? `${pluralize(matched, "run")} in ` : "";
  byId("shown").textContent = printable(`${prefix}${formatNumber(rows.length)} of ${pluralize(groups.length, UNIT)}${suffix}`);
  byId("clear").hidden = !filter.finding && !terms.length && filter.state === "All";
  byId("cases").replaceChildren(...rows.slice(0, filter.limit).map(caseRow));
  byId("more").hidden = rows.length <= filter.limit;
  for (const button of byId("states").children) button.setAttribute("aria-pressed", button.value === filter.state);
  for (const button of document.querySelectorAll("[data-filter]")) {
    button.setAttribute("aria-pressed", isChosen(button));
  }
}

const isChosen = (button) => FINDING_FILTERS.every((key) => JSON.parse(button.dataset.filter)[key] === filter.finding?.[key]);

/** Draws the list again if the address has another search or filter than it shows. */
function updateCases() {
  if (drawnAddress === addressOf()) return;
  drawnAddress = addressOf();
  const { q = "", state, cause, tool, argument } = readAddress();
  if (byId("search").value !== q) byId("search").value = q;
  Object.assign(filter, {
    state: Object.hasOwn(STATES, state) ? state : "All",
    finding: cause || tool || argument ? { cause, tool, argument } : null,
    terms: q.toLowerCase().split(/\s+/).filter(Boolean),
    limit: CASES_PER_PAGE,
  });
  drawCases();
}

/** Each choice is a step for Back. Typing is not, or there would be a step for each letter. */
function setFilter(values, method = "pushState") {
  history[method](null, "", addressOf(values));
  route();
}

function initCases() {
  const noFinding = { cause: null, tool: null, argument: null };
  for (const [state, isInState] of Object.entries(STATES)) {
    const count = groups.filter(isInState).length;
    const attributes = { value: state, click: () => setFilter({ state: state === "All" ? null : state }) };
    if (count) byId("states").append(el("button", attributes, `${state} `, el("b", {}, formatNumber(count))));
  }
  for (const button of document.querySelectorAll("[data-filter]")) {
    button.addEventListener("click", () => {
      setFilter({ ...noFinding, ...(isChosen(button) ? {} : JSON.parse(button.dataset.filter)), state: null, q: null });
      if (!filter.finding) return;
      byId("cases").firstChild?.scrollIntoView({ block: "nearest" });
      byId("shown").focus({ preventScroll: true });
    });
  }
  byId("search").addEventListener("input", () => setFilter({ q: byId("search").value }, "replaceState"));
  byId("more").addEventListener("click", () => {
    const shown = filter.limit;
    filter.limit += CASES_PER_PAGE;
    drawCases();
    byId("cases").children[shown].querySelector("a")?.focus();
  });
  byId("clear").addEventListener("click", () => {
    setFilter({ ...noFinding, state: null, q: null });
    byId("states").firstChild.focus();
  });
}
