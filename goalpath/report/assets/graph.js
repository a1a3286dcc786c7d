// The goal graph: one row per goal, with edges in lanes at the left. A row opens to show the status of its goal.

const LANE_WIDTH = 22;
const MAX_GUTTER_WIDTH = 110;
const SIGN_RADIUS = 12;
const ROW_MIDDLE = 26;

/** Two texts with the words highlighted that lie between their common start and their common end. */
function highlightDifference(first, second) {
  const [a, b] = [first, second].map((text) => text.match(/[\p{L}\p{M}\p{N}]+|[^]/gu) ?? []);
  const shortest = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < shortest && a[start] === b[start]) start++;
  while (end < shortest - start && a.at(-1 - end) === b.at(-1 - end)) end++;
  return [a, b].map((parts) => {
    const stop = parts.length - end;
    const middle = parts.slice(start, stop).join("");
    return [parts.slice(0, start).join(""), middle && el("mark", {}, middle), parts.slice(stop).join("")];
  });
}

function differenceTable(differences) {
  const row = ({ path, goalPath, expected, actual, rule }) => {
    const absent = el("i", {}, "not there");
    const [wanted, got] = highlightDifference(expected ?? "", actual ?? "");
    return el("tr", {},
      el("th", { scope: "row" }, path, goalPath && el("small", {}, `${goalPath} in the goal`)),
      el("td.expected", {}, expected === null ? absent : wanted, rule && el("small", {}, rule)),
      el("td.actual", {}, actual === null ? absent : got));
  };
  const head = el("tr", {}, ["Argument", "Expected", "Actual"].map((title) => el("th", { scope: "col" }, title)));
  return el("table.differences", {}, el("thead", {}, head), el("tbody", {}, differences.map(row)));
}

/** The rows: the goals, then the findings that belong to none. Each knows its position in the transcript, if any. */
function buildRows(run, nodes) {
  const outcomes = new Map(run.goals.map((goal) => [goal.name, goal]));
  const goals = nodes.map((node) => {
    const outcome = outcomes.get(node.name);
    const findings = run.findings.filter((finding) => finding.goal === node.name);
    const at = [outcome, ...findings].find((item) => item?.message != null);
    return { ...node, status: outcome?.status, state: LABELS.statuses[outcome?.status], findings, at };
  });
  const names = new Set(nodes.map((node) => node.name));
  const others = run.findings.filter((finding) => !names.has(finding.goal)).map((finding) => ({
    name: finding.goal ?? finding.tool ?? "The whole run",
    action: finding.goal ? "" : "outside the graph",
    status: "missed",
    state: LABELS.causes[finding.cause].toLowerCase(),
    findings: [finding],
    at: finding.message === null ? undefined : finding,
    after: [],
    requirements: [],
    lane: 0,
    outside: true,
  }));
  return [...goals, ...others];
}

function summarizeRow(row) {
  const requirements = row.requirements.map(([label, requirement]) => `${label}: ${requirement}`).join(", ");
  return [row.optional && "optional", row.action, requirements].filter(Boolean).join(" · ");
}

function renderRowDetail(row, rows) {
  const explain = (finding) =>
    finding.differences.length ? differenceTable(finding.differences) : el("p", {}, finding.reason);
  const after = row.after.length ? [["comes after", row.after.map((index) => rows[index].name).join(", ")]] : [];
  const requirements = [...row.requirements, ...after];
  // Beside a table of differences, all that the goal asks is mostly what the call got right.
  const open = row.findings.some((finding) => finding.differences.length) ? null : "";
  return [
    row.findings.map(explain),
    requirements.length > 0 &&
      el("details", { open }, el("summary", {}, "What the goal requires"), renderPairs(requirements)),
    !row.outside && !requirements.length && el("p.quiet", {}, "No conditions."),
    row.note && el("p.quiet", {}, row.note),
  ];
}

function drawEdges(svg, rows, laneX) {
  const y = (row) => row.item.offsetTop + ROW_MIDDLE;
  const edges = rows.flatMap((row) => row.after.map((index) => {
    const from = rows[index];
    const [x1, x2, y2] = [laneX(from), laneX(row), y(row)];
    const side = Math.sign(x2 - x1);
    const bend = Math.min(8, Math.abs(x2 - x1));
    const line = side ? `V${y2 - bend}q0,${bend} ${side * bend},${bend}H${x2}` : `V${y2}`;
    const head = side
      ? `M${x2 - side * (SIGN_RADIUS + 5)},${y2 - 4}l${side * 5},4l${-side * 5},4`
      : `M${x2 - 4},${y2 - SIGN_RADIUS - 6}l4,5l4,-5`;
    const broken = row.findings.some((finding) => finding.after === from.name);
    return el(broken ? "path.broken" : "path", { d: `M${x1},${y(from)}${line}${head}` });
  }));
  // Edges share lanes, so broken ones are drawn last.
  svg.replaceChildren(...edges.sort((a, b) => a.matches(".broken") - b.matches(".broken")));
}

/** Draws `rows`, giving each its `item` and `button`. */
function renderGraph(rows, choose) {
  const lanes = Math.max(0, ...rows.map((row) => row.lane));
  const step = Math.min(LANE_WIDTH + 6, MAX_GUTTER_WIDTH / Math.max(lanes, 1));
  const laneX = (row) => LANE_WIDTH + row.lane * step;
  for (const row of rows) {
    const sign = el("span.sign", { "aria-hidden": true }, LABELS.signs[row.status] ?? "•");
    sign.style.left = `${laneX(row) - SIGN_RADIUS}px`;
    row.button = el("button.goal", { "aria-expanded": false, click: () => choose(row) },
      sign,
      el("span.title", {}, el("b", {}, row.name), el("small.clamp", {}, summarizeRow(row))),
      el("span.state", {}, row.state));
    row.item = el(`li.${row.status ?? ""}.${row.outside ? "outside" : ""}`, {}, row.button);
  }
  const svg = el("svg", { "aria-hidden": true });
  const graph = el("div.graph", {}, svg, el("ol", {}, rows.map((row) => row.item)));
  graph.style.setProperty("--gutter", `${2 * LANE_WIDTH + lanes * step}px`);
  graph.addEventListener("keydown", (event) => {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const index = rows.findIndex((row) => row.button === event.target);
    const next = index >= 0 && rows[index + move];
    if (!next) return;
    event.preventDefault();
    next.button.focus();
    choose(next);
  });
  new ResizeObserver(() => drawEdges(svg, rows, laneX)).observe(graph);
  return graph;
}
