// The rows of a graded table, with their search, filters and order.

const ROWS_PER_PAGE = 100;
const LONG_TEXT = 160;
const STATES = { all: "All", fail: "Failed", error: "Errors", pass: "Passed" };

const rows = readData("rows");
const examples = readData("examples");
const headers = [...byId("rows").querySelectorAll("[data-column]")];
const textColumns = headers.slice(3).map((header) => header.dataset.column);
const view = { state: "all", tag: null, column: "verdict", direction: 1, limit: ROWS_PER_PAGE };
const collator = new Intl.Collator(undefined, { numeric: true });

const plainText = (cell) => [cell].flat().join("");
const formatScore = (score) => (score === null ? "–" : score.toFixed(2));
const verdictBadge = (verdict) => badge(verdict, `${VERDICTS[verdict].sign} ${verdict === "error" ? "Error" : VERDICTS[verdict].word}`);

function compareRows(a, b) {
  const { column } = view;
  const rank = (row) => (column === "verdict" ? Object.keys(STATES).indexOf(row.verdict) : (row[column] ?? -1));
  const order = textColumns.includes(column) ? collator.compare(plainText(a[column]), plainText(b[column])) : rank(a) - rank(b);
  return view.direction * order || a.row - b.row;
}

function searchText(row) {
  const cells = [row.id, row.input, row.context, row.expected, row.output, row.reason, ...row.notes, ...Object.values(row.groups)];
  row.searchText ??= cells.map(plainText).join("\n").toLowerCase();
  return row.searchText;
}

/** Every second piece of a text is one that the other text lacks. */
function renderText(row, column) {
  const pieces = [row[column]].flat().map((piece, at) => (at % 2 ? el("mark", {}, piece) : piece));
  const isFields = row.written && column !== "input";
  return el(`td.${column}`, { "data-title": column },
    el(`div.text.${isFields ? "fields" : ""}`, {}, plainText(row[column]) ? pieces : el("i.quiet", {}, "empty")));
}

function renderExample(number) {
  return el("li", {}, el("b", {}, `Reference row ${number}`), renderPairs(Object.entries(examples[number])));
}

/** What does not fit into the row itself. */
function listDetails(row) {
  const templates = Object.entries(row.templates).map(([name, [verdict, score, reason]]) =>
    el("p", {}, verdictBadge(verdict), " ", el("code", {}, `${name} ${formatScore(score)}`), " ", reason));
  const quotations = row.quotations.map(({ source, text }) => el("p", {}, el("q", {}, text), " ", el("code", {}, source)));
  return [
    ["Context", row.context],
    ["Output as written", row.written && el("code", {}, row.written)],
    ["Templates", templates.length > 0 && templates],
    ["Quotations", quotations.length > 0 && quotations],
    ["Examples shown to the judge", row.examples.length > 0 && el("ol.examples", {}, row.examples.map(renderExample))],
  ].filter(([, content]) => content);
}

function renderRow(row) {
  const details = listDetails(row);
  const isLong = textColumns.map((column) => plainText(row[column])).some((text) => text.length > LONG_TEXT || text.split("\n").length > 6);
  const panel = el("div.details", { hidden: "" }, renderPairs(details));
  const toggle = ({ currentTarget }) => {
    const isOpen = body.classList.toggle("open");
    panel.hidden = !isOpen || !details.length;
    currentTarget.setAttribute("aria-expanded", isOpen);
  };
  const body = el(`tbody.${isLong ? "long" : ""}`, {},
    el("tr", {},
      el("th", { scope: "row", rowspan: 2 }, String(row.row), row.id && el("small.clamp", { title: row.id }, `id ${row.id}`)),
      el("td", { rowspan: 2 }, verdictBadge(row.verdict)),
      el("td.score", { rowspan: 2 }, formatScore(row.score)),
      textColumns.map((column) => renderText(row, column))),
    el("tr", {},
      el("td.why", { colspan: textColumns.length },
        el("span.reason", {}, row.reason),
        row.label && row.label !== row.verdict && badge("flaky", `Labelled ${row.label}`),
        Object.values(row.groups).map((value) => value && badge("group", value)),
        (isLong || details.length > 0) && el("button.link", { click: toggle, "aria-expanded": false }, "Details"),
        row.notes.map((note) => el("p.note", {}, note)),
        panel)));
  return body;
}

function drawRows() {
  const terms = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const shown = rows
    .filter((row) => view.state === "all" || row.verdict === view.state)
    .filter((row) => !view.tag || row.tags.includes(view.tag))
    .filter((row) => terms.every((term) => searchText(row).includes(term)))
    .sort(compareRows);
  byId("rows").replaceChildren(byId("rows").tHead, ...shown.slice(0, view.limit).map(renderRow));
  byId("shown").textContent = `${formatNumber(shown.length)} of ${pluralize(rows.length, "row")}${view.tag ? ` · ${view.tag}` : ""}`;
  byId("clear").hidden = !view.tag && !terms.length && view.state === "all";
  byId("more").hidden = shown.length <= view.limit;
  for (const button of byId("states").children) button.setAttribute("aria-pressed", button.value === view.state);
  for (const button of document.querySelectorAll("[data-tag]")) button.setAttribute("aria-pressed", button.dataset.tag === view.tag);
  for (const header of headers) {
    header.ariaSort = header.dataset.column !== view.column ? null : view.direction > 0 ? "ascending" : "descending";
  }
}

function setView(change) {
  const focused = document.activeElement;
  Object.assign(view, { limit: ROWS_PER_PAGE }, change);
  drawRows();
  focused.focus({ preventScroll: true });
}

for (const [state, title] of Object.entries(STATES)) {
  const count = rows.filter((row) => state === "all" || row.verdict === state).length;
  const attributes = { value: state, click: () => setView({ state }) };
  if (count) byId("states").append(el("button", attributes, `${title} `, el("b", {}, formatNumber(count))));
}
for (const button of document.querySelectorAll("[data-tag]")) {
  button.addEventListener("click", () => {
    setView({ tag: view.tag === button.dataset.tag ? null : button.dataset.tag, state: "all" });
    if (view.tag) byId("rows").tBodies[0]?.scrollIntoView({ block: "nearest" });
  });
}
for (const header of headers) {
  const { column } = header.dataset;
  header.addEventListener("click", () => setView({ column, direction: view.column === column ? -view.direction : 1 }));
}
byId("search").addEventListener("input", () => setView({}));
byId("more").addEventListener("click", () => setView({ limit: view.limit + ROWS_PER_PAGE }));
byId("clear").addEventListener("click", () => {
  byId("search").value = "";
  setView({ state: "all", tag: null });
  byId("states").firstChild.focus();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("search")) return;
  event.preventDefault();
  byId("search").focus();
});
drawRows();
