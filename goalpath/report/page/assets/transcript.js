// A run's messages, labelled with the goals that they meet and the faults found in them.

const FOLDED_FROM = 160;

/** What a goal's outcome, a finding or a message have in common when they mean the same call or reply. */
const placeOf = ({ message, call }) => `${message}/${call ?? "text"}`;

function labelsAt(run, place) {
  const here = (item) => placeOf(item) === place;
  const met = run.goals.filter((goal) => here(goal) && goal.status === "met");
  return [
    ...met.map((goal) => badge("pass", `✓ ${goal.name}`)),
    ...run.findings.filter(here).map((finding) => badge("fail", `✗ ${words.causes[finding.cause]}`)),
  ];
}

/** A short text as it is, and a long one behind its first line. */
function folded(label, text) {
  if (text.length < FOLDED_FROM) return el("p.folded", {}, label, el("span", {}, text));
  const start = el("span.start", {}, text.slice(0, FOLDED_FROM));
  return el("details.folded", {}, el("summary.clamp", {}, label, start), el("p", { tabindex: 0 }, text));
}

function callCard(run, call, place) {
  const value = (pieces) => pieces.map(([text, marked]) => (marked ? el("mark", {}, text) : text));
  const outcome = call.failed ? el("b.fail", {}, "✗ failed ") : el("b", {}, "result ");
  return el("div.call", { "data-place": place, tabindex: -1 },
    el("p.labels", {}, el("code", {}, call.tool), labelsAt(run, place)),
    call.arguments.length > 0 && pairs(call.arguments.map(([name, pieces]) => [name, value(pieces)])),
    call.result === null ? el("p.folded", {}, "no result recorded") : folded(outcome, call.result || "(empty)"));
}

function textCard(run, turn, place) {
  const labels = labelsAt(run, place);
  return el("div.said", { "data-place": place, tabindex: -1 },
    labels.length > 0 && el("p.labels", {}, labels),
    turn.role === "system" ? folded(null, turn.text) : el("p", { dir: "auto" }, turn.text || "(empty)"));
}

function transcriptOf(run, turns) {
  if (!turns) {
    const command = el("code", {}, `goalpath show CASE RUNS --id ${run.id}`);
    return el("p.notice", {}, "This transcript was left out to keep the page quick. To print it: ", command);
  }
  if (!turns.length) return el("p.notice", {}, "This run has no messages.");
  return el("ol.turns", {}, turns.map((turn) =>
    el(`li.${turn.role}`, {},
      el("p.speaker", {}, el("span", { title: `Message ${turn.message + 1}` }, `${turn.message + 1}`), turn.speaker),
      (turn.text || !turn.calls.length) && textCard(run, turn, placeOf(turn)),
      turn.calls.map((call, index) => callCard(run, call, placeOf({ message: turn.message, call: index }))))));
}
