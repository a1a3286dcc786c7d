// The address names the view, so that Back, a reload and a link all work.

const VIEWS = { cases: casesView, case: caseView, runs: runsView, challenges: challengesView, history: historyView };
let lastList = "#cases";
let latestDrawing = 0;

function place() {
  const [, view, query] = location.hash.match(/^#?(\w*)\??(.*)$/);
  const fallback = SETTINGS.isTable ? "challenges" : "cases";
  return { ...Object.fromEntries(new URLSearchParams(query)), view: Object.hasOwn(VIEWS, view) ? view : fallback };
}

function setPlace(change) {
  const { view, ...values } = { ...place(), ...change };
  history.replaceState(null, "", linkTo(view, values));
  return route();
}

async function route() {
  const values = place();
  const drawing = ++latestDrawing;
  byId("view").ariaBusy = true;
  const content = await VIEWS[values.view](values).catch((error) =>
    emptyState("This cannot be shown", error.message, " ", drafts.has(draftKey()) && button("Discard my edits and load it again", discardDraft)));
  // A slow answer must not replace a later one.
  if (drawing !== latestDrawing) return;
  const current = values.view !== "case" ? values.view : values.queue ? "runs" : "cases";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${current}` ? "page" : null;
  draw(content);
  byId("view").ariaBusy = false;
}

byId("by").value = localStorage.getItem("by") ?? SETTINGS.by;
byId("by").addEventListener("change", () => localStorage.setItem("by", byId("by").value));
addEventListener("hashchange", () => {
  openGoal = null;
  byId("dialog").close();
  route().then(() => scrollTo(0, 0));
});
route();
