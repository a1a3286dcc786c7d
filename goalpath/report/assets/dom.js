// The scripts of this folder are joined into one module, this one first.

const readData = (name) => JSON.parse(document.getElementById(`data-${name}`).textContent);
const byId = (id) => document.getElementById(id);

const LABELS = readData("labels");
const VERDICTS = {
  pass: { sign: "✓", word: "Passed" },
  fail: { sign: "✗", word: "Failed" },
  error: { sign: "!", word: "Not judged" },
};

// Control characters are invisible, and those that turn the writing direction can make a value read as another.
const CONTROLS = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const printable = (text) => text.replace(CONTROLS, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** Makes an element from "tag.class.class". Strings become text nodes, never markup; empty children are skipped. */
function el(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = ["svg", "path"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child) node.append(typeof child === "string" ? printable(child) : child);
  }
  return node;
}

const formatNumber = (count) => count.toLocaleString("en");
const pluralize = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
const badge = (kind, text) => el(`span.badge.${kind}`, {}, text);

/** A finding in one line. Its goal is named only where the reason cannot be understood without it. */
function findingLine({ cause, goal, after, reason }) {
  return [el("b", {}, `${LABELS.causes[cause]} `), after && `${goal} `, reason];
}

/** A list of [label, value] pairs. */
function renderPairs(entries) {
  return el("dl.pairs", {}, entries.map(([label, value]) => el("div", {}, el("dt", {}, label), el("dd", {}, value))));
}
