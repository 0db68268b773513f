"""The Checks pane's state."""

import reflex as rx

from slopweb.errors import SlopwebError
from slopweb.projects.checks import KeptScenario
from slopweb.trajectory import wording
from slopweb.ui.state.access import account, studio
from slopweb.ui.state.refusals import refused_in_toast
from slopweb.ui.state.workspace import WorkspaceState


class ChecksState(WorkspaceState):
    scenarios: rx.Field[list[KeptScenario]] = rx.field(default_factory=list)
    checking: rx.Field[bool] = rx.field(False)
    verdict: rx.Field[str] = rx.field("")
    report: rx.Field[str] = rx.field("")

    @rx.event
    @refused_in_toast
    async def load(self) -> None:
        """Runs whenever the files change, which also outdates the last result."""
        self.scenarios, self.verdict, self.report = [], "", ""
        self.scenarios = await studio().checks.scenarios(*await self._actor())

    @rx.event(background=True)
    async def run(self, slug: str) -> None:
        """Runs one scenario or, with no name, the whole check."""
        async with self:
            self.checking, self.verdict, self.report = True, "", ""
            project_id = self._addressed()
        verdict, report, checks = "Not checked", "", studio().checks
        try:
            who = await account(self), project_id
            check = await (checks.run_scenario(*who, str(slug)) if slug else checks.run(*who))
            verdict, report = wording.verdict(check), wording.check_report(check)
        except SlopwebError as error:
            report = str(error)
        finally:
            async with self:
                self.checking, self.verdict, self.report = False, verdict, report

    @rx.event
    @refused_in_toast
    async def delete(self, slug: str) -> None:
        await studio().checks.delete_scenario(*await self._actor(), str(slug))
