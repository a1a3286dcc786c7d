// The address says what is shown, so that Back works and a run can be linked to.

let overviewPosition = { scroll: 0, focus: null };

function route() {
  const run = runs.get(Number(location.hash.match(/^#run=(\d+)$/)?.[1]));
  if (run && !byId("overview").hidden) overviewPosition = { scroll: scrollY, focus: document.activeElement };
  byId("overview").hidden = Boolean(run);
  byId("run").hidden = !run;
  if (run) drawRun(run);
  (run ? byId("run").querySelector("h1") : overviewPosition.focus)?.focus({ preventScroll: true });
  scrollTo(0, run ? 0 : overviewPosition.scroll);
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !byId("run").hidden) location.hash = "";
  if (event.key === "/" && !byId("overview").hidden && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  }
});
history.scrollRestoration = "manual";
addEventListener("hashchange", route);
initCases();
route();
