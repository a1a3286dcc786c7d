// What all views share: calls to the server, drawing without losing the focus, dialogs, messages and keys.

const SETTINGS = readData("settings");
const PAGE_SIZE = 100;
const TOAST_SECONDS = 8;

/** Calls an action of the server. What it refuses is thrown, with the server's words. */
async function ask(action, body = {}) {
  const request = { method: "POST", body: JSON.stringify({ by: byId("by").value, ...body }) };
  const response = await fetch(`/api/${action}`, request).catch(() => {
    throw new Error("The app cannot be reached. Start `goalpath review` again, with the same --port.");
  });
  const result = await response.json().catch(() => ({ error: "The app failed. Its terminal says why." }));
  if (!response.ok) throw Object.assign(new Error(result.error), { isStale: response.status === 409 });
  return result;
}

const linkTo = (view, values = {}) => {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value));
  return `#${view}${query.size ? `?${query}` : ""}`;
};

/** Replaces the view. The control with the same `data-key` keeps the focus, and the transcript its position. */
function draw(...children) {
  const key = document.activeElement.dataset.key;
  const position = byId("view").querySelector(".pane")?.scrollTop;
  byId("view").replaceChildren(el("div", {}, children));
  const kept = key && [...byId("view").querySelectorAll("[data-key]")].find((node) => node.dataset.key === key);
  if (position) byId("view").querySelector(".pane")?.scrollTo(0, position);
  if (kept) kept.focus({ preventScroll: true });
  else if (document.activeElement === document.body) byId("view").querySelector("[data-title]")?.focus({ preventScroll: true });
}

const heading = (...children) => el("h1", { tabindex: -1, "data-title": "" }, children);
const verdictBadge = (verdict) => badge(verdict, `${VERDICTS[verdict].sign} ${VERDICTS[verdict].word}`);
const card = (title, ...children) => el("section.card", {}, el("h2", {}, title), children);
const bullets = (lines) => el("ul.bullets", {}, lines.map((line) => el("li", {}, line)));
const emptyState = (title, ...text) => el("div.card.empty", {}, el("h2", {}, title), el("p", {}, text));

/** A button. With a `key`, that letter presses it. */
function button(label, click, { kind = "", key, ...attributes } = {}) {
  const guarded = (event) => Promise.resolve(click(event)).catch(showError);
  return el(`button.button.${kind}`, { type: "button", click: guarded, "aria-keyshortcuts": key, ...attributes },
    label, key && el("kbd", { "aria-hidden": true }, key.toUpperCase()));
}

let toastTimer;
function toast(kind, ...children) {
  byId("toast").className = kind;
  byId("toast").replaceChildren(el("span", {}, children));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), TOAST_SECONDS * 1000 * (kind === "fail" ? 3 : 1));
}
const showError = (error) => toast("fail", error.message);

function openDialog(kind, title, ...children) {
  const dialog = byId("dialog");
  dialog.className = kind;
  dialog.replaceChildren(el("header", {}, el("h2", { id: "dialog-title" }, title), button("Close", () => dialog.close())), el("div", {}, children));
  if (!dialog.open) dialog.showModal();
  return dialog;
}

/** A line for the reason, and the button that sends it. A refusal shows below them, and nothing typed is lost. */
function reasonForm(label, submit, { optional = false, draft = {}, extra } = {}) {
  const problem = el("p.problem", { role: "alert" });
  const input = el("input", {
    "aria-label": "Reason", placeholder: optional ? "Reason (optional)" : "Reason, for the history", required: optional ? null : "",
    value: draft.reason, "data-key": "reason", input: () => (draft.reason = input.value),
  });
  const send = el("button.button.primary", {}, label);
  const onSubmit = async (event) => {
    event.preventDefault();
    send.disabled = true;
    await submit(input.value).catch((error) => {
      const reload = error.isStale && button("Load it again", () => (byId("dialog").close(), discardDraft()));
      problem.replaceChildren(el("span", {}, error.message, " ", reload));
    });
    send.disabled = false;
  };
  return el("form.reason-form", { submit: onSubmit }, input, send, extra, problem);
}

function askReason(title, label, submit, { optional, lines = [] } = {}) {
  const done = async (reason) => {
    await submit(reason);
    byId("dialog").close();
  };
  openDialog("small", title, lines.length > 0 && bullets(lines), reasonForm(label, done, { optional })).querySelector("input").focus();
}

/** Marks each of `texts` wherever it is in `root`, whatever its letter case, spacing and Markdown. Returns the marks. */
function markTexts(root, texts, kind) {
  const escape = (word) => word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  const patterns = texts.map((text) => text.split(/[\s*`]+/).filter(Boolean).map(escape).join("[\\s*`]+")).filter(Boolean);
  if (!patterns.length) return [];
  const pattern = new RegExp(`(?<![A-Za-z0-9])(${patterns.join("|")})(?![A-Za-z0-9])`, "i");
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  for (const node of nodes.filter((one) => pattern.test(one.data) && !one.parentNode.closest(".labels, summary"))) {
    node.replaceWith(...node.data.split(pattern).map((piece, at) => (at % 2 ? el(`mark.${kind}`, {}, piece) : piece)));
  }
  return [...root.querySelectorAll(`mark.${kind}`)];
}

function showDocument(title, text, quotation = "") {
  const body = el("p.document", { tabindex: 0 }, text);
  openDialog("", title, body);
  markTexts(body, [quotation, quotation.replace(/^[^:]*: /, "")], "quoted")[0]?.scrollIntoView({ block: "center" });
}

document.addEventListener("keydown", (event) => {
  // A dialog's field keeps the focus for a moment after the dialog has closed.
  if (event.target.matches(":is(input:not([type=checkbox]), textarea):not(#dialog *)") || byId("dialog").open) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const control = [...document.querySelectorAll("[aria-keyshortcuts]")].find((one) => one.ariaKeyShortcuts === event.key && !one.hidden);
  const links = [...document.querySelectorAll("a.row")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!control && !(step && links.length)) return;
  event.preventDefault();
  if (!control) links[Math.max(0, links.indexOf(event.target) + step)]?.focus();
  else if (control.matches("input")) control.focus();
  else control.click();
});
