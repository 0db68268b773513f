"""Checks an app, or takes steps in it. Projects share a few browsers and type checkers."""

import asyncio
import base64
import re
from collections.abc import Container, Sequence
from dataclasses import replace

from slopweb import fairness
from slopweb.app_files import AppFiles
from slopweb.backend.backends import Backends
from slopweb.backend.migrations import MigrationError
from slopweb.errors import SlopwebError
from slopweb.inspection import pages, programs, scenarios
from slopweb.inspection.checked_app import CheckedApp
from slopweb.inspection.findings import Files, Finding, Report, Run, distinct, from_child
from slopweb.inspection.on_demand import OnDemandPool
from slopweb.inspection.scenarios import MAX_SCENARIOS, Scenario
from slopweb.preview.bundle import Bundle
from slopweb.preview.bundler import Bundler
from slopweb.preview.toolchain import Toolchain
from slopweb.processes import Command, Supervisor
from slopweb.supabase_layout import FUNCTIONS, has_backend

_SCRIPT = re.compile(r"(?!public/).*\.m?[jt]sx?")
_OF_DENO = re.compile(r"'(Deno|EdgeRuntime|process|Buffer|global|require|(set|clear)Immediate)'")
_SPINS = "The page stops responding"


class Inspector:
    def __init__(
        self,
        tools: Toolchain,
        bundler: Bundler,
        supervisor: Supervisor,
        chromium: str | None = None,
        backends: Backends | None = None,
    ) -> None:
        def node(*arguments: str) -> Command:
            return Command([tools.node(), *arguments], programs.scripts(tools))

        def browser() -> Command:
            return node("browser.js", programs.chromium(tools, chromium))

        def type_checker() -> Command:
            return node("--max-old-space-size=1024", "types.js")

        self._bundler = bundler
        self._backends = backends
        self._browsers = OnDemandPool(supervisor, "browser", browser, timeout=150)
        self._type_checkers = OnDemandPool(supervisor, "checker", type_checker, timeout=60)
        self.browser, self.type_checker = self._browsers.first, self._type_checkers.first

    async def check(self, files: Files, first: Container[str] = (), project_id: str = "") -> Report:
        """Checks an app's types, pages, scenarios and data. `first` has its first paths."""
        with fairness.working_for(project_id):
            return await self._check(files, first, project_id)

    async def _check(self, files: Files, first: Container[str], project_id: str) -> Report:
        built = await self._bundler.built(files)
        if not isinstance(built, Bundle):
            return Report(tuple(Finding(**vars(error)) for error in built))
        app = self._app(built, files, project_id)
        sources = app.files.sources()
        bundled = await asyncio.to_thread(pages.bundled_files, built)
        seen, typed = await asyncio.gather(self._open(app), self._types(sources, bundled))
        # The type checker would only repeat a crash that the browser has seen.
        crashed = {(one.file, one.line) for one in seen.findings}
        unseen = [one for one in typed.findings if (one.file, one.line) not in crashed]
        findings = distinct([*seen.findings, *unseen, *pages.unrouted(sources, bundled, first)])
        return replace(seen, findings=findings, not_checked=seen.not_checked or typed.not_checked)

    async def use(self, files: Files, scenario: Scenario, project_id: str = "") -> Run:
        """Takes a scenario's steps in a fresh profile. Raises if the app cannot be opened."""
        with fairness.working_for(project_id):
            app = self._app(await self._bundle(files), files, project_id)
            return await self._run(app, scenario, screenshot=True)

    async def replay(self, files: Files, path: str, project_id: str = "") -> Report:
        """Replays one kept scenario. Raises if the app cannot be opened."""
        with fairness.working_for(project_id):
            app = self._app(await self._bundle(files), files, project_id)
            return await self._replay(app, path, Report())

    async def close(self) -> None:
        await asyncio.gather(self._browsers.close(), self._type_checkers.close())

    def _app(self, bundle: Bundle, files: Files, project_id: str) -> CheckedApp:
        backends = self._backends if project_id and has_backend(files) else None
        return CheckedApp(bundle, AppFiles.of(files), project_id, backends)

    async def _bundle(self, files: Files) -> Bundle:
        built = await self._bundler.built(files)
        if not isinstance(built, Bundle):
            place = f"{built[0].file}:{built[0].line}: " if built[0].file else ""
            raise SlopwebError(f"The app does not build. {place}{built[0].message}")
        return built

    async def _types(self, files: Files, bundled: Sequence[str]) -> Report:
        texts = {
            path: content.decode("utf-8-sig", "replace")
            for path, content in files.items()
            if _SCRIPT.fullmatch(path) or path == "index.html"
        }
        used = list(filter(_SCRIPT.fullmatch, bundled))
        try:
            reply = await self._type_checkers.ask({"files": texts, "used": used})
        except SlopwebError as error:
            return Report(not_checked=str(error))
        found = (from_child(problem, files) for problem in reply["problems"])
        return Report(tuple(one for one in found if not _is_denos(one)))

    async def _open(self, app: CheckedApp) -> Report:
        report = Report()
        try:
            report = replace(report, access=await app.access())
            report = replace(await self._tour(app), access=report.access)
            # In an app that spins, each scenario would only wait for its time to run out.
            has_spun = any(one.message.startswith(_SPINS) for one in report.findings)
            for path in [] if has_spun else scenarios.paths_in(app.files):
                report = await self._replay(app, path, report)
        except MigrationError as error:
            problem = {"message": error.message, "file": error.path, "line": error.line or 1}
            return replace(report, findings=(*report.findings, from_child(problem, app.files)))
        except SlopwebError as error:
            return replace(report, not_checked=str(error))
        return report

    async def _tour(self, app: CheckedApp) -> Report:
        files = app.files.sources()
        async with app.served(with_data=True) as served:
            reply = await self._browsers.ask({"site": served.site})
        findings: list[Finding] = []
        screenshots = {}
        for view in reply["views"]:
            place = f"{view['path'][:200]} at {view['width']} px"
            findings += (from_child(one, files, f"on {place}") for one in view["problems"])
            findings += pages.placeholder(view["text"], files, f"on {place}")
            if "screenshot" in view:
                screenshots[place] = base64.b64decode(view["screenshot"])
        dark = [view["path"] for view in reply["views"] if view.get("needsNetwork")]
        opened = tuple(dict.fromkeys(view["path"][:200] for view in reply["views"]))
        return Report(
            tuple(findings),
            not_checked=f"{dark[0][:200]} stays blank without the network." if dark else "",
            pages=opened,
            pages_left=reply["found"] - len(opened),
            blocked=tuple(reply["blocked"]),
            screenshots=screenshots,
        )

    async def _replay(self, app: CheckedApp, path: str, report: Report) -> Report:
        """Returns the report with one more scenario in it."""
        files = app.files.sources()
        try:
            if len(report.scenarios) >= MAX_SCENARIOS:
                raise SlopwebError(f"An app can keep {MAX_SCENARIOS} scenarios. This is one more.")
            scenario = scenarios.read(path, files[path])
        except SlopwebError as error:
            return replace(report, findings=(*report.findings, Finding(str(error), path, 1)))
        run = await self._run(app, scenario, screenshot=False)
        shot = {scenario.name: run.screenshot} if run.screenshot else {}
        return replace(
            report,
            findings=(*report.findings, *scenarios.failures(scenario, run, path, files[path])),
            scenarios=(*report.scenarios, scenario.name),
            screenshots={**report.screenshots, **shot},
        )

    async def _run(self, app: CheckedApp, scenario: Scenario, *, screenshot: bool) -> Run:
        files = app.files.sources()
        wanted = {step.value for step in scenario.steps if step.action == "upload"}
        uploads = {
            path: base64.b64encode(await app.files.read(path)).decode()
            for path in wanted & files.keys()
        }
        request = {"scenario": scenario.model_dump(), "uploads": uploads, "screenshot": screenshot}
        # A scenario that is kept must pass whatever people do in the preview.
        async with app.served(with_data=not scenario.name) as served:
            reply = await self._browsers.ask({"site": served.site, **request})
        return Run(
            passed=reply["passed"],
            miss=reply["miss"],
            findings=distinct(from_child(problem, files) for problem in reply["problems"]),
            path=reply.get("path", ""),
            snapshot=reply.get("snapshot", ""),
            console=(*reply["console"], *served.log),
            blocked=tuple(reply.get("blocked", ())),
            screenshot=base64.b64decode(reply["screenshot"]) if "screenshot" in reply else None,
        )


def _is_denos(finding: Finding) -> bool:
    """Returns whether an unknown name is in a function, and one that Deno has."""
    return (finding.file or "").startswith(FUNCTIONS) and bool(_OF_DENO.search(finding.message))
