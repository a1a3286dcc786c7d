// Challenges: the standing label and the challenge side by side, one after another, and then the round's results.

/** Opens a transcript or document. In a transcript it finds the quoted words, or else the message. */
async function openSource(item, query, title, quotation = "") {
  const { run, text, message } = await ask("source", { challenge: item.id, ...query });
  if (!run) return showDocument(title, text, quotation);
  const pane = el("div.pane", { tabindex: 0 }, renderTranscript(run, run.turns));
  openDialog("", `Run ${run.key}`, pane);
  // A result has a number of its own, but is shown with its call.
  const turn = message == null ? null : pane.firstChild.children[run.turns.findLastIndex((one) => one.message <= message)];
  const quoted = [...quotation.matchAll(/"([^"]{2,})"/g)].map((match) => match[1]);
  const marks = [[quotation], [quotation.replace(/^[^:]*: /, "")], quoted].reduce((found, texts) => (found.length ? found : markTexts(turn ?? pane, texts, "quoted")), []);
  const target = marks[0] ?? turn ?? pane.querySelector(".badge.fail");
  for (const folded of (turn ?? marks[0]?.closest("li"))?.querySelectorAll("details") ?? []) folded.open = true;
  (target?.closest(".call, .message") ?? turn?.querySelector(".call, .message"))?.classList.add("chosen");
  target?.scrollIntoView({ block: "center" });
}

/** The entries of `item.evidence` that are in one group. */
function renderEvidence(item, group, title) {
  const entry = ({ source, text, opens }, number) => el("li", {},
    opens ? el("button.link", { click: () => openSource(item, { number }, source, text).catch(showError) }, source) : el("span.quiet", {}, source),
    el("blockquote", {}, text));
  const entries = item.evidence.map((one, number) => one.group === group && entry(one, number)).filter(Boolean);
  return entries.length > 0 && [el("h3", {}, title), el("ul.evidence", {}, entries)];
}

const section = (title, lines) => lines?.length > 0 && [el("h3", {}, title), bullets(lines)];

async function rule(item, decision, reason, edits = []) {
  const { refusal } = await ask("rule", { challenge: item.id, decision, reason, edits });
  drafts.delete(item.id);
  if (refusal) toast("fail", `${refusal} Your ruling is logged, and changed nothing.`);
  else toast("pass", { accept: "Accepted.", reject: "Rejected.", skip: "Skipped. It comes last." }[decision]);
  history.replaceState(null, "", "#challenges");
  await route();
}

function renderItem({ item, open, notes }) {
  const { standing, disputed } = item;
  const decide = (decision, label) => () => askReason(label, label, (reason) => rule(item, decision, reason));
  const labels = disputed ? ["Accept the change", "Keep the label"] : ["The label is right", "The label is wrong"];
  return [
    el("header.run-head", {},
      el("div.about", {}, heading(item.case), el("p.quiet", {}, `${formatNumber(open)} to go. Some may be probes, whose right ruling is known.`)),
      el("div.actions", {},
        item.runs.slice(0, 8).map((run, at) => button(`Run ${at + 1}`, () => openSource(item, { run }), { title: run })),
        item.policy && button("Policy", () => showDocument("The agent's policy", item.policy), { key: "p" }))),
    notes.map((note) => el("p.notice", {}, note)),
    standing.story && card("What the user wants", el("p.story", {}, standing.story)),
    el("div.columns.sides", {},
      el("section.card.standing", {}, el("h2", {}, "The label as it stands"),
        standing.cells ? renderPairs(Object.entries(standing.cells).filter(([, cell]) => cell)) : section("A run must", standing.demands),
        standing.story && el("details.freedoms", {}, el("summary", {}, "Every value"), el("p.values", {}, item.label.slice(1).join("\n"))),
        section("A model's argument for it", item.dissent && [item.dissent]),
        renderEvidence(item, "basis", "Where its values come from"), renderEvidence(item, "label", "Evidence for it"),
        section("Earlier rulings", item.precedent)),
      el("section.card.challenge", {}, el("h2", {}, disputed ? "The challenge" : "No challenge"),
        section("It would change", item.change), disputed && el("h3", {}, "Why"), el("p", {}, item.rationale), 
        renderEvidence(item, "change", "Evidence for it"), renderEvidence(item, "agreement", "Agreement only: agents share their mistakes"),
        disputed && [el("h3", {}, "Verdicts that would change"), item.flips.length ? renderFlips(item.flips) : el("p", {}, "None")])),
    el("div.change-bar.actions", {},
      button(labels[0], decide("accept", labels[0]), { key: "a" }),
      button(labels[1], decide("reject", labels[1]), { key: "r" }),
      button("Edit, then accept", () => (location.hash = linkTo("challenges", { id: item.id, name: item.case })), { key: "e" }),
      button("Skip", () => rule(item, "skip", ""), { key: "s" })),
  ];
}

function renderResults({ scores, accuracy, dataset_version: version, notes }) {
  const score = (title, { pass, fail, error, version }) => [title, `${pass} of ${pass + fail + error} pass, under version ${version}`];
  const cells = (tag, texts) => el("tr", {}, texts.map((text) => el(tag, {}, String(text))));
  const row = (one) => cells("td", [one.round, one.by + (one.role === "model" ? " (model)" : ""), `${one.probe.replace("_", " ")}s`, `${one.right} of ${one.total}`]);
  return [
    el("div.toolbar", {}, heading("No open challenges"), el("p.quiet", {}, `Now at version ${version}`)),
    notes.map((note) => el("p.notice", {}, note)),
    el("div.columns", {},
      scores && card(`Round ${scores.round}`, renderPairs([score("Before", scores.before), score("After", scores.after)]),
        el("p.quiet", {}, "An accepted challenge favours the runs that raised it, so confirm a gain on fresh runs.")),
      accuracy.length > 0 && card("Accuracy on hidden probes",
        el("table.differences", { id: "accuracy" }, el("thead", {}, cells("th", ["Round", "Auditor", "Probes", "Right"])), el("tbody", {}, accuracy.map(row))))),
  ];
}

/** The proposed label in the editor. Saving accepts the challenge in that form. */
async function proposalView({ id, name }) {
  const draft = drafts.get(id) ?? { edits: [] };
  const view = await ask("proposal", { challenge: id, edits: draft.edits });
  const edit = (change) => addEdit("proposal", { challenge: id }, change);
  const cell = ([place, text]) => el("div.setting", {}, el("span", {}, place), valueField(place, text, place, (typed) => edit({ kind: "cell", place, text: typed })));
  const accept = (reason) => editing.then(() => rule({ id }, "accept", reason, drafts.get(id)?.edits));
  const discard = () => (drafts.delete(id), (location.hash = "#challenges"));
  return [
    el("header.run-head", {}, el("a.button", { href: "#challenges", "aria-keyshortcuts": "Escape" }, "← The challenge"), el("div.about", {}, heading(name))),
    view.cells ? card("The row as proposed", Object.entries(view.cells).map(cell)) : renderEditor(view, edit),
    changeBar(view.change, reasonForm("Accept in this form", accept, { draft, extra: button("Discard", discard) })),
  ];
}

async function challengesView(values) {
  if (values.id) return proposalView(values);
  const state = await ask("challenge");
  if (state.item) return renderItem(state);
  if (state.audited) return renderResults(state);
  const command = el("code", {}, `goalpath audit challenge ${SETTINGS.path} ${SETTINGS.isTable ? "OUTPUTS" : "RUNS"}`);
  return [el("div.toolbar", {}, heading("Challenges")), emptyState("There has been no audit yet", "To look for wrong labels, run ", command, " and come back here.")];
}
