// A run's messages, labelled with the goals that they meet and their findings.

const MAX_UNFOLDED_LENGTH = 160;

/** What a goal's outcome, a finding or a message have in common when they mean the same call or reply. */
const positionKey = ({ message, call }) => `${message}/${call ?? "text"}`;

function renderLabels(run, position) {
  const here = (item) => positionKey(item) === position;
  const met = run.goals.filter((goal) => here(goal) && goal.status === "met");
  return [
    ...met.map((goal) => badge("pass", `✓ ${goal.name}`)),
    ...run.findings.filter(here).map((finding) => badge("fail", `✗ ${LABELS.causes[finding.cause]}`)),
  ];
}

/** A short text as it is, and a long one behind its first line. */
function foldText(label, text) {
  if (text.length < MAX_UNFOLDED_LENGTH) return el("p.folded", {}, label, el("span", {}, text));
  const start = el("span.start", {}, text.slice(0, MAX_UNFOLDED_LENGTH));
  return el("details.folded", {}, el("summary.clamp", {}, label, start), el("p", { tabindex: 0 }, text));
}

function callCard(run, call, position) {
  const value = (pieces) => pieces.map(([text, highlighted]) => (highlighted ? el("mark", {}, text) : text));
  const outcome = call.failed ? el("b.fail", {}, "✗ failed ") : el("b", {}, "result ");
  return el("div.call", { "data-position": position, tabindex: -1 },
    el("p.labels", {}, el("code", {}, call.tool), renderLabels(run, position)),
    call.arguments.length > 0 && renderPairs(call.arguments.map(([name, pieces]) => [name, value(pieces)])),
    call.result === null ? el("p.folded", {}, "no result recorded") : foldText(outcome, call.result || "(empty)"));
}

function textCard(run, turn, position) {
  const labels = renderLabels(run, position);
  return el("div.message", { "data-position": position, tabindex: -1 },
    labels.length > 0 && el("p.labels", {}, labels),
    turn.role === "system" ? foldText(null, turn.text) : el("p", { dir: "auto" }, turn.text || "(empty)"));
}

function renderTranscript(run, turns) {
  if (!turns) {
    const command = el("code", {}, `goalpath show CASE RUNS --id ${run.id}`);
    return el("p.notice", {}, "This transcript was left out to keep the page quick. To print it: ", command);
  }
  if (!turns.length) return el("p.notice", {}, "This run has no messages.");
  return el("ol.turns", {}, turns.map((turn) =>
    el(`li.${turn.role}`, {},
      el("p.speaker", {}, el("span", { title: `Message ${turn.message + 1}` }, `${turn.message + 1}`), turn.speaker),
      (turn.text || !turn.calls.length) && textCard(run, turn, positionKey(turn)),
      turn.calls.map((call, index) => callCard(run, call, positionKey({ message: turn.message, call: index }))))));
}

/** Outlines the call or reply at a position, and returns it. */
function showInPane(pane, position, scroll) {
  pane.querySelector(".chosen")?.classList.remove("chosen");
  const node = position && pane.querySelector(`[data-position="${positionKey(position)}"]`);
  node?.classList.add("chosen");
  if (node && scroll) pane.scrollTop = node.offsetTop - Math.max(40, (pane.clientHeight - node.offsetHeight) / 2);
  return node;
}
