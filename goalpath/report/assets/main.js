// Shows the list or a run, as the address says, and handles the keys.

let overviewPosition = { scroll: 0, focus: null };

function route() {
  const address = readAddress();
  const isSame = (run) => run.id === address.run && (run.case ?? undefined) === address.case && run.nth === Number(address.nth ?? 0);
  const run = [...runs.values()].find(isSame);
  const wasOverview = !byId("overview").hidden;
  if (run && wasOverview) overviewPosition = { scroll: scrollY, focus: document.activeElement };
  byId("overview").hidden = Boolean(run);
  byId("run").hidden = !run;
  byId("gone").hidden = Boolean(run || !address.run);
  byId("gone").textContent = printable(`This report has no run ${address.run}${address.case ? ` of ${address.case}` : ""}.`);
  updateCases();
  if (run) {
    scrollTo(0, 0);
    drawRun(run, address);
  } else if (!wasOverview) {
    overviewPosition.focus?.focus({ preventScroll: true });
    scrollTo(0, overviewPosition.scroll);
  }
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !byId("run").hidden) location.hash = addressOf();
  if (event.key === "/" && !byId("overview").hidden && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  }
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || event.defaultPrevented || event.target.closest(".pane")) return;
  const isRun = !byId("run").hidden;
  const items = [...document.querySelectorAll(isRun ? "#run .goal" : "#cases a.name")];
  const at = items.findIndex((item) => (isRun ? item.ariaExpanded === "true" : item.closest("li").contains(event.target)));
  const next = items[at + step];
  // On the list, the arrows scroll the page until the focus is in the list or just above it.
  if (!next || !(isRun || event.target.closest("#cases, #shown, #search"))) return;
  event.preventDefault();
  next.focus();
  if (isRun) next.click();
});
history.scrollRestoration = "manual";
addEventListener("hashchange", route);
initCases();
route();
