// The address names what is shown, so that a link, a reload and Back all lead to it, also after the next scoring.

const FINDING_FILTERS = ["cause", "tool", "argument"];

const readAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** The address of the list as it is searched and filtered now, with `values` added or replaced. */
function addressOf(values = {}) {
  const { q, state, cause, tool, argument } = readAddress();
  const entries = Object.entries({ q, state, cause, tool, argument, ...values }).filter(([, value]) => value);
  return `#${new URLSearchParams(entries)}`;
}

/** A finding has no id, so it is named by its cause and its subject. */
const nameFinding = (finding) => `${finding.cause}:${finding.goal ?? finding.tool ?? ""}`;

/** `nth` tells apart the runs of one case that have the same id. */
const runAddress = (run, values) => addressOf({ case: run.case, run: run.id, nth: run.nth, ...values });
