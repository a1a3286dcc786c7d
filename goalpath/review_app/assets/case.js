// The view of one case: editing it, marking it as reviewed, and ruling on its failed runs.

/** Unsaved edits, by case or challenge. They stay while the tab is open. */
const drafts = new Map();
const draftKey = () => place().id ?? place().name;

function discardDraft() {
  drafts.delete(draftKey());
  return route();
}

/** Adds an edit to the draft, unless the server refuses it. Edits wait for each other, so that none is lost. */
let editing = Promise.resolve();
function addEdit(action, query, edit) {
  const key = draftKey();
  editing = editing.then(async () => {
    const draft = drafts.get(key) ?? { digest: query.digest, edits: [] };
    // A switch that is flipped back leaves no trace, or the matcher that the first flip dropped would stay lost.
    const last = draft.edits.findLast((one) => one.goal === edit.goal && one.place === edit.place);
    const isFlippedBack = "required" in edit && last?.kind === edit.kind && last.required !== edit.required;
    const edits = isFlippedBack ? draft.edits.filter((one) => one !== last) : [...draft.edits, edit];
    try {
      await ask(action, { ...query, digest: draft.digest, edits });
      if (edits.length) drafts.set(key, Object.assign(draft, { edits }));
      else drafts.delete(key);
    } catch (error) {
      showError(error);
    }
    await route();
  });
}

/** Goes to the failed run after this one, or else to the list. */
async function openNextRun(name, run) {
  const { runs } = await ask("runs", { limit: 1_000_000 });
  const at = runs.findIndex((one) => one.case === name && one.run === run);
  const next = at >= 0 ? runs[at + 1] : (runs.find((one) => one.case >= name) ?? runs[0]);
  location.hash = next ? linkTo("case", { name: next.case, run: next.run, queue: "yes" }) : linkTo("runs");
}

function describeMark(mark, withdraw) {
  return [`${mark.by}, ${new Date(mark.at).toLocaleDateString()}${mark.reason && `: ${mark.reason}`} `, el("button.link", { click: withdraw }, "Take back")];
}

function decisionCard(view, { mark, edit, next }) {
  const { run, blamed } = view;
  if (!run || run.verdict === "pass") return null;
  const blame = () => askReason("The agent is wrong", "Confirm", (reason) => mark(run.key, { reason }).then(next ?? route),
    { optional: true, lines: ["The case stays as it is, and this run leaves the list of failed runs."] });
  return el(`section.card.reasons.${run.verdict}`, {},
    el("h2", {}, run.verdict === "fail" ? "Why this run failed" : "Why this run could not be judged"),
    el("ul", {}, [...run.findings.map(findingLine), ...run.reasons].map((line) => el("li", {}, el("p", {}, line)))),
    blamed
      ? el("p.actions", {}, badge("fail", "The agent is wrong"), describeMark(blamed, () => mark(run.key, { withdrawn: true }).then(route, showError)))
      : !view.change && el("div.actions", {},
        button("The agent is wrong", blame, { key: "w" }),
        button("This run is correct", () => edit({ kind: "accept", place: run.key }), { key: "c" }),
        next && button("Skip", next, { key: "s" })));
}

async function caseView({ name, run, queue }) {
  const draft = drafts.get(name);
  const view = await ask("case", { name, run, digest: draft?.digest, edits: draft?.edits ?? [] });
  // An edit may change which run would be chosen, and the transcript should not jump.
  if (!run && view.run && place().name === name) history.replaceState(null, "", linkTo("case", { name, run: view.run.key, queue }));
  const query = { name, digest: view.digest };
  const next = queue ? () => openNextRun(name, view.run.key) : null;
  const mark = (key, values) => ask("mark", { ...query, run: key, ...values });
  const edit = (change) => addEdit("case", query, change);
  const save = async (reason) => {
    await editing;
    const { version } = await ask("save", { ...query, edits: draft.edits, reason });
    drafts.delete(name);
    toast("pass", `Saved as version ${version}. `, el("button.link", { click: () => undoVersion(version) }, "Undo"));
    await (next && view.run.verdict === "pass" ? next : route)();
  };
  const trial = ({ key, verdict }) => {
    const label = `${key}: ${VERDICTS[verdict].word.toLowerCase()}`;
    return el(`a.trial.${verdict}`, { href: linkTo("case", { name, run: key, queue }), title: label, "aria-label": label, "data-key": `run/${key}`, "aria-current": key === view.run.key || null }, VERDICTS[verdict].sign);
  };
  const reviewed = view.reviewed
    ? el("p.quiet", {}, badge("pass", "✓ Reviewed"), " ", describeMark(view.reviewed, () => mark(null, { withdrawn: true }).then(route, showError)))
    : button("Mark as reviewed", () => mark(null, {}).then(route), { key: "m", disabled: draft ? "" : null });
  return [
    el("header.run-head", {},
      el("a.button", { href: queue ? "#runs" : lastList, "aria-keyshortcuts": "Escape", title: "Esc" }, queue ? "← Failed runs" : "← Back"),
      el("div.about", {}, heading(name)),
      view.runs.length > 1 && el("div.trials", { role: "group", "aria-label": "Runs" }, view.runs.map(trial)),
      reviewed),
    renderEditor(view, edit, decisionCard(view, { mark, edit, next })),
    draft && changeBar(view.change, reasonForm("Save", save, { draft, extra: button("Discard", discardDraft) })),
  ];
}

addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());
