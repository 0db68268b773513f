"""Checks an app, or takes steps in it. One browser and one type checker serve every project."""

import asyncio
import base64
import re
from collections.abc import Container, Sequence
from dataclasses import replace

from slopweb.errors import SlopwebError
from slopweb.inspection import pages, programs, scenarios, site
from slopweb.inspection.findings import Files, Finding, Report, Run, distinct, from_child
from slopweb.inspection.on_demand import OnDemand
from slopweb.inspection.scenarios import MAX_SCENARIOS, Scenario
from slopweb.preview import cache
from slopweb.preview.bundle import Bundle
from slopweb.preview.bundler import Built, Bundler
from slopweb.preview.toolchain import Toolchain
from slopweb.processes import Command, Supervisor

_SCRIPT = re.compile(r"(?!public/).*\.m?[jt]sx?")
_SPINS = "The page stops responding"


class Inspector:
    def __init__(
        self,
        tools: Toolchain,
        bundler: Bundler,
        supervisor: Supervisor,
        chromium: str | None = None,
    ) -> None:
        def node(*arguments: str) -> Command:
            return Command([programs.node(), *arguments], programs.scripts(tools))

        def browser() -> Command:
            return node("browser.js", programs.chromium(tools, chromium))

        def type_checker() -> Command:
            return node("--max-old-space-size=1024", "types.js")

        self._bundler = bundler
        self.browser = OnDemand(supervisor, "browser", browser, timeout=150)
        self.type_checker = OnDemand(supervisor, "checker", type_checker, timeout=60)

    async def check(self, files: Files, first: Container[str] = ()) -> Report:
        """Checks an app's types, pages and scenarios. `first` has the paths that it began with."""
        built = await self._built(files)
        if not isinstance(built, Bundle):
            return Report(tuple(Finding(**vars(error)) for error in built))
        bundled = await asyncio.to_thread(pages.bundled_files, built)
        seen, typed = await asyncio.gather(self._open(built, files), self._types(files, bundled))
        # The type checker would only repeat a crash that the browser has seen.
        crashed = {(one.file, one.line) for one in seen.findings}
        unseen = [one for one in typed.findings if (one.file, one.line) not in crashed]
        findings = distinct([*seen.findings, *unseen, *pages.unrouted(files, bundled, first)])
        return replace(seen, findings=findings, not_checked=seen.not_checked or typed.not_checked)

    async def use(self, files: Files, scenario: Scenario) -> Run:
        """Takes a scenario's steps in a fresh profile. Raises if the app cannot be opened."""
        return await self._run(await self._bundle(files), files, scenario, screenshot=True)

    async def replay(self, files: Files, path: str) -> Report:
        """Replays one kept scenario. Raises if the app cannot be opened."""
        return await self._replay(await self._bundle(files), files, path, Report())

    async def close(self) -> None:
        await asyncio.gather(self.browser.close(), self.type_checker.close())

    async def _bundle(self, files: Files) -> Bundle:
        built = await self._built(files)
        if not isinstance(built, Bundle):
            place = f"{built[0].file}:{built[0].line}: " if built[0].file else ""
            raise SlopwebError(f"The app does not build. {place}{built[0].message}")
        return built

    async def _built(self, files: Files) -> Built:
        cached = self._bundler.cache.find(await asyncio.to_thread(cache.digests, files))
        return cached or await self._bundler.build(files)

    async def _types(self, files: Files, bundled: Sequence[str]) -> Report:
        texts = {
            path: content.decode("utf-8-sig", "replace")
            for path, content in files.items()
            if _SCRIPT.fullmatch(path) or path == "index.html"
        }
        used = list(filter(_SCRIPT.fullmatch, bundled))
        try:
            reply = await self.type_checker.ask({"files": texts, "used": used})
        except SlopwebError as error:
            return Report(not_checked=str(error))
        return Report(tuple(from_child(problem, files) for problem in reply["problems"]))

    async def _open(self, bundle: Bundle, files: Files) -> Report:
        report = Report()
        try:
            report = await self._tour(bundle, files)
            # In an app that spins, each scenario would only wait for its time to run out.
            has_spun = any(one.message.startswith(_SPINS) for one in report.findings)
            for path in [] if has_spun else scenarios.paths_in(files):
                report = await self._replay(bundle, files, path, report)
        except SlopwebError as error:
            return replace(report, not_checked=str(error))
        return report

    async def _tour(self, bundle: Bundle, files: Files) -> Report:
        async with site.serving(bundle) as served:
            reply = await self.browser.ask({"site": served})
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

    async def _replay(self, bundle: Bundle, files: Files, path: str, report: Report) -> Report:
        """Returns the report with one more scenario in it."""
        try:
            if len(report.scenarios) >= MAX_SCENARIOS:
                raise SlopwebError(f"An app can keep {MAX_SCENARIOS} scenarios. This is one more.")
            scenario = scenarios.read(path, files[path])
        except SlopwebError as error:
            return replace(report, findings=(*report.findings, Finding(str(error), path, 1)))
        run = await self._run(bundle, files, scenario, screenshot=False)
        shot = {scenario.name: run.screenshot} if run.screenshot else {}
        return replace(
            report,
            findings=(*report.findings, *scenarios.failures(scenario, run, path, files[path])),
            scenarios=(*report.scenarios, scenario.name),
            screenshots={**report.screenshots, **shot},
        )

    async def _run(
        self, bundle: Bundle, files: Files, scenario: Scenario, *, screenshot: bool
    ) -> Run:
        wanted = {step.value for step in scenario.steps if step.action == "upload"}
        uploads = {path: base64.b64encode(files[path]).decode() for path in wanted & files.keys()}
        request = {"scenario": scenario.model_dump(), "uploads": uploads, "screenshot": screenshot}
        async with site.serving(bundle) as served:
            reply = await self.browser.ask({"site": served, **request})
        return Run(
            passed=reply["passed"],
            miss=reply["miss"],
            findings=distinct(from_child(problem, files) for problem in reply["problems"]),
            path=reply.get("path", ""),
            snapshot=reply.get("snapshot", ""),
            console=tuple(reply["console"]),
            blocked=tuple(reply.get("blocked", ())),
            screenshot=base64.b64decode(reply["screenshot"]) if "screenshot" in reply else None,
        )
