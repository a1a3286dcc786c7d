// A case beside a conversation, with the controls that edit it. The view of a case and that of a challenge both use it.

let openGoal = null;

function requiredSwitch(label, isOn, key, change) {
  const input = el("input", { type: "checkbox", role: "switch", "aria-label": label, "data-key": key, checked: isOn ? "" : null, change: () => change(input.checked) });
  return el("label.switch", {}, input, isOn ? "Required" : "Free");
}

/** A value that is changed by typing over it. An input would drop line breaks, so a text with any gets an area. */
function valueField(label, text, key, change) {
  const isLong = /[\r\n]/.test(text) || text.length > 120;
  const field = el(isLong ? "textarea" : "input", { "aria-label": label, "data-key": key, rows: isLong ? 3 : null, change: () => change(field.value) });
  field.value = text;
  return field;
}

function addKeywordForm(goal, edit) {
  const input = el("input", { "aria-label": "New keyword", placeholder: "Type a keyword, or select one in a reply", required: "", "data-key": `add/${goal}` });
  const submit = (event) => (event.preventDefault(), edit({ kind: "add_keyword", goal, text: input.value }));
  return el("form.reason-form", { submit }, input, el("button.button", {}, "Add"));
}

function goalEditor(goal, { required, arguments: values, keywords, isReply }, edit) {
  const line = (title, field, toggle, isFree) => el(`div.setting.${isFree ? "free" : ""}`, {}, el("span", {}, title), field, toggle);
  const argumentLine = ({ place, text, required, hasRule }) => line(
    [place, hasRule && el("small", {}, "has a rule of its own")],
    valueField(`Value of ${place}`, text, `value/${goal}/${place}`, (typed) => edit({ kind: "value", goal, place, text: typed })),
    requiredSwitch(`${place} is required`, required, `argument/${goal}/${place}`, (on) => edit({ kind: "argument", goal, place, required: on })),
    !required);
  const keywordLine = ({ text, required }, at) => line("Must say",
    valueField(`Keyword ${text}`, text, `text/${goal}/${at}`, (typed) => edit({ kind: "keyword_value", goal, place: text, text: typed })),
    requiredSwitch(`Keyword ${text} is required`, required, `keyword/${goal}/${at}`, (on) => edit({ kind: "keyword", goal, place: text, required: on })),
    !required);
  return [
    line(el("b", {}, "This goal"), el("span", {}), requiredSwitch("This goal is required", required, `goal/${goal}`, (on) => edit({ kind: "goal", goal, required: on }))),
    values.map(argumentLine),
    keywords.map(keywordLine),
    isReply && addKeywordForm(goal, edit),
  ];
}

/** Marks the arguments and keywords that the case demands, in the calls and replies that meet its goals. */
function markDemands(pane, view) {
  for (const outcome of view.run.goals.filter((goal) => goal.message !== null && view.goals[goal.name]?.required)) {
    const { arguments: values, keywords } = view.goals[outcome.name];
    const node = pane.querySelector(`[data-position="${positionKey(outcome)}"]`);
    const demanded = (items) => items.filter((item) => item.required).map((item) => item.text);
    for (const part of node?.querySelectorAll("dd, :scope > p[dir]") ?? []) markTexts(part, demanded([...values, ...keywords]), "demanded");
  }
}

/** The button that appears when words of a reply are selected. */
function selectionButton(pane, view, edit) {
  const control = button("", () => edit(control.edit), { kind: "primary", hidden: "", mousedown: (event) => event.preventDefault() });
  document.onselectionchange = () => {
    const selection = getSelection();
    const text = selection.toString().trim();
    const [first, last] = [selection.anchorNode, selection.focusNode].map((node) => node?.parentElement?.closest(".assistant .message"));
    control.hidden = !(text && first && first === last && pane.contains(first));
    if (control.hidden) return;
    const replies = Object.keys(view.goals).filter((name) => view.goals[name].isReply);
    const met = view.run.goals.find((goal) => replies.includes(goal.name) && positionKey(goal) === first.dataset.position);
    control.edit = { kind: "add_keyword", goal: met?.name ?? "", text };
    control.textContent = `Require “${text.length > 30 ? `${text.slice(0, 30)}…` : text}”`;
  };
  return control;
}

function transcriptCard(view, pane, edit) {
  if (!view.run) return emptyState("No conversation", "There is no run for this case. Start the app with ", el("code", {}, "--runs RUNS"), " to see some.");
  const policy = view.run.turns.find((turn) => turn.role === "system")?.text;
  return el("section.card.transcript", {},
    el("header", {},
      el("h2", {}, view.run.own ? "The conversation that this case came from" : `Run ${view.run.key}`),
      selectionButton(pane, view, edit),
      policy && button("Policy", () => showDocument("The agent's policy", policy), { key: "p" })),
    pane);
}

/** The two columns. `first` comes above the demands, and `edit` is given each change. */
function renderEditor(view, edit, first) {
  const run = view.run ?? { goals: [], findings: [] };
  const rows = buildRows(run, view.nodes);
  const pane = el("div.pane", { tabindex: 0, role: "region", "aria-label": "Transcript" }, view.run && renderTranscript(run, run.turns));
  if (view.run) markDemands(pane, view);
  const explain = (finding) => (finding.differences.length ? differenceTable(finding.differences) : el("p", {}, finding.reason));
  const open = (row, scroll) => {
    openGoal = row?.name;
    for (const other of rows) {
      other.button.setAttribute("aria-expanded", other === row);
      other.item.querySelector(".detail")?.remove();
    }
    row?.item.append(el("div.detail", {}, row.findings.map(explain), !row.outside && goalEditor(row.name, view.goals[row.name], edit), row.note && el("p.quiet", {}, row.note)));
    showInPane(pane, row?.at, scroll);
  };
  const graph = renderGraph(rows, (row) => open(row.name === openGoal && row.item.querySelector(".detail") ? null : row, true));
  const start = rows.find((row) => row.name === openGoal) ?? rows.find((row) => row.findings.length);
  const isFirstDrawing = openGoal === null;
  open(start, false);
  if (isFirstDrawing) requestAnimationFrame(() => showInPane(pane, (start ?? rows.find((row) => row.at))?.at, true));
  return el("div.columns", {},
    el("div.findings", {},
      first,
      card("What the user wants", el("p.story", {}, view.story)),
      card("A run must", bullets(view.demands), view.freedoms.length > 0 && el("details.freedoms", {}, el("summary", {}, "A run may"), bullets(view.freedoms))),
      el("section.card.goals", {}, el("h2", {}, "Goals ", el("span.quiet", {}, "· choose one to edit it")), graph,
        view.rules.length > 0 && renderPairs(view.rules),
        !Object.values(view.goals).some((goal) => goal.isReply) && addKeywordForm("", edit))),
    transcriptCard(view, pane, edit));
}

function renderFlips(flips) {
  return el("ul.flips", {}, flips.map((flip) => el("li", {}, verdictBadge(flip.before), " → ", verdictBadge(flip.after), " ", flip.run)));
}

/** The unsaved change, what it would do to the runs, and the form that saves it. */
function changeBar({ lines, flips, runs }, form) {
  return el("section.change-bar", { "aria-label": "Unsaved change" },
    el("div", {}, el("h2", {}, "Not saved yet"), bullets(lines.length ? lines : ["Nothing differs."])),
    runs > 0 && el("div", {}, el("h2", {}, `${flips.length || "None"} of ${pluralize(runs, "run")} would change verdict`), renderFlips(flips)),
    form);
}
