// The lists of cases, of failed runs and of versions.

const SEARCH_DELAY = 120;

function moreButton(shown, total) {
  const more = () => setPlace({ limit: shown + PAGE_SIZE });
  return shown < total && button(`Show more (${formatNumber(total - shown)} left)`, more, { kind: "more", "data-key": "more" });
}

function problemsNotice(problems) {
  return problems.length > 0 && el("details.notice.error", {},
    el("summary", {}, `Files or runs that could not be used: ${formatNumber(problems.length)}`),
    el("ul", {}, problems.slice(0, PAGE_SIZE).map((problem) => el("li", {}, problem))));
}

// The field outlives each drawing, so that what is typed meanwhile stays.
let searchTimer;
const searchField = el("input", {
  id: "search", type: "search", "aria-label": "Search cases", placeholder: "Search stories, tools, values   /",
  "aria-keyshortcuts": "/", "data-key": "search",
  input: () => {
    clearTimeout(searchTimer);
    searchTimer = setTimeout(() => place().view === "cases" && setPlace({ q: searchField.value, limit: null }), SEARCH_DELAY);
  },
  keydown: (event) => ["ArrowDown", "Enter"].includes(event.key) && (event.preventDefault(), document.querySelector("a.row")?.focus()),
});

async function casesView({ q = "", state = "All", limit }) {
  lastList = location.hash || "#cases";
  const { cases, total, states, problems } = await ask("cases", { search: q, state, limit: Number(limit) || PAGE_SIZE });
  if (document.activeElement !== searchField) searchField.value = q;
  const segment = ([name, count]) =>
    el("button", { "aria-pressed": name === state, "data-key": name, click: () => setPlace({ state: name, limit: null }) }, `${name} `, el("b", {}, formatNumber(count)));
  const row = ({ name, story, goals, reviewed, counts }) =>
    el("li", {}, el("a.row", { href: linkTo("case", { name }) },
      el("div", {}, el("p", {}, el("span.name", {}, name), reviewed && badge("pass", "✓ Reviewed")), el("p.quiet.clamp", {}, story)),
      el("span.tally", {}, Object.keys(VERDICTS).map((verdict) => counts[verdict] && badge(verdict, `${counts[verdict]} ${VERDICTS[verdict].word.toLowerCase()}`))),
      el("span.pass-count", {}, pluralize(goals, "goal"))));
  return [
    el("div.toolbar", {}, heading("Cases"), el("div.segments", { role: "group", "aria-label": "Show" }, Object.entries(states).map(segment)), searchField),
    problemsNotice(problems),
    cases.length ? el("ul.card.list", {}, cases.map(row)) : emptyState("No case matches", "Try other words, or another filter."),
    moreButton(cases.length, total),
  ];
}

async function runsView({ limit }) {
  lastList = location.hash || "#cases";
  const { runs, total, hasRuns } = await ask("runs", { limit: Number(limit) || PAGE_SIZE });
  const row = (run) =>
    el("li", {}, el("a.row", { href: linkTo("case", { name: run.case, run: run.run, queue: "yes" }) },
      el("div", {}, el("p", {}, el("span.name", {}, run.case), el("span.quiet", {}, run.run)), el("p.reason.clamp", {}, run.reason)),
      verdictBadge(run.verdict)));
  const nothing = hasRuns
    ? emptyState("Nothing left to check", "Every run passes, or someone has confirmed that the agent was wrong.")
    : emptyState("There are no runs", "Start the app with ", el("code", {}, "--runs RUNS"), " to go through those that fail.");
  return [
    el("div.toolbar", {}, heading("Failed runs"), el("p.quiet", {}, `${formatNumber(total)} to check. For each, say whether the agent or the case is wrong.`)),
    runs.length ? el("ul.card.list", {}, runs.map(row)) : nothing,
    moreButton(runs.length, total),
  ];
}

function undoVersion(number) {
  askReason(`Undo version ${number}`, "Undo", async (reason) => {
    const { version } = await ask("undo", { number, reason });
    toast("pass", `Version ${number} is undone, as version ${version}.`);
    await route();
  }, { lines: ["Later changes stay, and so does this version in the history."] });
}

async function historyView({ limit }) {
  const { events, total, version, conflicts } = await ask("history", { limit: Number(limit) || PAGE_SIZE });
  const titles = { start: "History began", edit: "Edited", restore: "Restored", accept: "Accepted", reject: "Rejected", skip: "Skipped" };
  const name = (text) => (SETTINGS.isTable ? el("b", {}, text) : el("a.name", { href: linkTo("case", { name: text }) }, text));
  const row = (event) =>
    el("li.event", {},
      event.version ? badge("version", `Version ${event.version}`) : el("span", {}),
      el("div", {},
        el("p", {}, el("b", {}, titles[event.event]), event.case && [" a challenge to ", name(event.case)], event.by && ` by ${event.by}`,
          event.role === "model" && " (model)", el("span.quiet", {}, ` · ${new Date(event.at).toLocaleString()}`, event.remark && ` · ${event.remark}`)),
        el("p", {}, event.event === "start" ? pluralize(event.changed, SETTINGS.isTable ? "row" : "case") : event.reason),
        event.lines.map(([label, line]) => el("p.quiet", {}, !event.case && name(label), line))),
      event.version > 1 && event.changed > 0 && button("Undo", () => undoVersion(event.version), { "aria-label": `Undo version ${event.version}` }));
  return [
    el("div.toolbar", {}, heading("History"), version && el("p.quiet", {}, `Now at version ${version}`)),
    conflicts.map((conflict) => el("p.notice.error", {}, conflict)),
    events.length ? el("ul.card.list", {}, events.map(row)) : emptyState("Nothing has changed yet", "Each change will be listed here, with who made it and why."),
    moreButton(events.length, total),
  ];
}
