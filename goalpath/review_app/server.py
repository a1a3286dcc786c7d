"""The app's routes. Requests are served one after another, so no two of them change the files at once."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.resources import files
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import Field, ValidationError

from goalpath.masking.masker import mask
from goalpath.report.html_page import LABELS
from goalpath.report.pages import render_page, to_json
from goalpath.review_app import views
from goalpath.review_app.challenges import Challenges
from goalpath.review_app.changes import StaleError, save_case, undo_version
from goalpath.review_app.edits import Edit, Edited, apply_edits
from goalpath.review_app.marks import ReviewMark
from goalpath.review_app.workspace import OpenCase, Workspace
from goalpath.schemas.base import NoExtraKeysModel
from goalpath.schemas.errors import InputError, describe_faults
from goalpath.versions.entries import Change, Decision
from goalpath.versions.ledger import open_ledger

_HOST = "127.0.0.1"
_HEADERS = {"Cache-Control": "no-store", "X-Frame-Options": "DENY", "X-Content-Type-Options": "nosniff"}
_SCRIPTS = ("dom.js", "transcript.js", "graph.js", "shell.js", "lists.js", "editor.js", "case.js", "audit.js", "app.js")


class Query(NoExtraKeysModel):
    """The body of every request. Each action reads the fields that concern it."""

    name: str = ""
    run: str | None = None
    digest: str | None = None
    """Of the case that the page shows. Without it, an action that changes something is refused."""
    edits: tuple[Edit, ...] = ()
    challenge: str = ""
    decision: Decision = "skip"
    number: int = 0
    withdrawn: bool = False
    search: str = ""
    state: str = ""
    limit: int = Field(default=100, ge=0)
    by: str = ""
    reason: str = ""

    def sign(self, *, needs_reason: bool = True) -> dict[str, str]:
        if not self.by.strip() or (needs_reason and not self.reason.strip()):
            raise InputError("Give your name and a reason. Both are kept for whoever reads this next.")
        return {"by": self.by.strip(), "reason": self.reason.strip()}


class Actions:
    """Each public method is the route `POST /api/NAME`."""

    def __init__(self, workspace: Workspace, challenges: Challenges) -> None:
        self._workspace, self._challenges = workspace, challenges

    def cases(self, query: Query) -> views.View:
        return views.list_cases(self._workspace, query.search, query.state, query.limit)

    def runs(self, query: Query) -> views.View:
        return views.list_open_runs(self._workspace, query.limit)

    def history(self, query: Query) -> views.View:
        return views.show_history(self._workspace, query.limit)

    def case(self, query: Query) -> views.View:
        """A case with its unsaved edits applied."""
        stored = self._find_unchanged(query) if query.edits else self._workspace.find(query.name)
        edited = apply_edits(self._workspace, stored.name, stored.label, query.edits)
        view = views.show_case(self._workspace.open(stored.name, edited.label) if query.edits else stored, query.run)
        marks = [views.find_mark(self._workspace, stored, run) for run in (None, view["run"] and view["run"]["key"])]
        return view | {
            "digest": stored.digest,
            "reviewed": marks[0],
            "blamed": view["run"] and marks[1],
            "change": views.show_change(self._workspace, stored.name, stored.label, edited) if query.edits else None,
        }

    def save(self, query: Query) -> views.View:
        stored = self._find_unchanged(query)
        change = Change(
            before=stored.label, after=apply_edits(self._workspace, stored.name, stored.label, query.edits).label
        )
        return {"version": save_case(self._workspace.store, stored.name, change, **query.sign())}

    def undo(self, query: Query) -> views.View:
        return {"version": undo_version(self._workspace.store, query.number, **query.sign())}

    def mark(self, query: Query) -> views.View:
        stored, signature = self._find_unchanged(query), query.sign(needs_reason=False)
        subject = views.digest_run_or_case(stored, query.run)
        if not self._workspace.store.ledger_path.exists():
            with open_ledger(self._workspace.store):
                pass  # It makes the folder, with the setting by which git merges the marks of two branches.
        self._workspace.marks.add(
            ReviewMark(
                case=stored.name,
                run=query.run,
                digest=subject,
                withdrawn=query.withdrawn,
                by=signature["by"],
                reason=mask(signature["reason"]),
            )
        )
        return {}

    def challenge(self, _query: Query) -> views.View:
        return self._challenges.show_next()

    def source(self, query: Query) -> views.View:
        item = self._challenges.find(query.challenge)
        return (
            self._challenges.show_transcript(item, query.run)
            if query.run
            else self._challenges.show_source(item, query.number)
        )

    def proposal(self, query: Query) -> views.View:
        """The label that a challenge proposes, with the auditor's unsaved edits applied."""
        item = self._challenges.find(query.challenge)
        label = apply_edits(self._workspace, item.case, item.after or item.before, query.edits).label
        change = views.show_change(self._workspace, item.case, item.before, Edited(label, []))
        if self._workspace.is_table:
            return self._challenges.show_label(item.case, label) | {"change": change}
        return views.show_case(self._workspace.open(item.case, label), query.run) | {"change": change}

    def rule(self, query: Query) -> views.View:
        item, signature = self._challenges.find(query.challenge), query.sign(needs_reason=query.decision != "skip")
        own = None
        if query.edits and query.decision == "accept":
            own = apply_edits(self._workspace, item.case, item.after or item.before, query.edits).label
        refusal = self._challenges.session.rule(
            item, query.decision, by=signature["by"], reason=signature["reason"], replacement=own
        )
        return {"refusal": refusal}

    def _find_unchanged(self, query: Query) -> OpenCase:
        if (stored := self._workspace.find(query.name)).digest != query.digest:
            raise StaleError(query.name)
        return stored


@web.middleware
async def _refuse_other_sites(request: web.Request, handler: Handler) -> web.StreamResponse:
    """A foreign Host is a name that was pointed at this machine, and a foreign Origin is another site's script."""
    port = request.get_extra_info("sockname")[1]
    host = request.headers.get("Host", "").lower()
    is_own_host = host in (f"{_HOST}:{port}", f"localhost:{port}")
    if not is_own_host or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        raise web.HTTPForbidden(text=f"This app only answers its own page, at http://{_HOST}:{port}/")
    return await handler(request)


def build_app(workspace: Workspace, challenges: Challenges, by: str) -> web.Application:
    settings = {"by": by, "isTable": workspace.is_table, "path": str(workspace.store.path)}
    page = "".join(
        render_page(
            "app.html",
            scripts=_SCRIPTS,
            styles=("base.css", "overview.css", "run.css", "app.css"),
            data={"labels": [to_json(LABELS)], "settings": [to_json(settings)]},
            own_assets=files(__package__) / "assets",
            **settings,
        )
    )
    actions = Actions(workspace, challenges)

    async def serve_page(_request: web.Request) -> web.Response:
        return web.Response(text=page, content_type="text/html", headers=_HEADERS)

    async def serve_action(request: web.Request) -> web.Response:
        action: Callable[[Query], Any] | None = getattr(actions, request.match_info["action"], None)
        if action is None:
            raise web.HTTPNotFound
        try:
            status, result = 200, action(Query.model_validate_json(await request.read()))
        except ValidationError as error:
            status, result = 400, {"error": describe_faults(error)[0]}
        except InputError as error:
            status, result = 409 if isinstance(error, StaleError) else 400, {"error": mask(str(error))}
        body = to_json(result).encode(errors="replace")
        return web.Response(body=body, status=status, content_type="application/json", headers=_HEADERS)

    app = web.Application(middlewares=[_refuse_other_sites])
    app.add_routes([web.get("/", serve_page), web.post("/api/{action:[a-z]+}", serve_action)])
    return app


@asynccontextmanager
async def serve(app: web.Application, port: int) -> AsyncIterator[str]:
    """Serve on loopback, and give the address. A save that is under way at the end is finished."""
    server = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await server.setup()
    try:
        try:
            await web.TCPSite(server, _HOST, port).start()
        except OSError as error:
            raise InputError(f"Port {port} cannot be used ({error.strerror}). Choose another with --port.") from None
        yield f"http://{_HOST}:{server.addresses[0][1]}/"
    finally:
        await server.cleanup()
