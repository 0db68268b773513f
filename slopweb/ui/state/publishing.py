"""The publish dialog's state."""

from dataclasses import dataclass

import reflex as rx
from reflex.event import EventSpec

from slopweb.errors import SlopwebError
from slopweb.projects.publishing import FailedCheckError
from slopweb.ui.islands import open_dialog
from slopweb.ui.state.access import account, public_address, studio
from slopweb.ui.state.dialogs import DialogState
from slopweb.ui.state.refusals import refused_in_dialog


@dataclass(frozen=True)
class ReleaseView:
    number: int
    title: str
    at_ms: int


class PublishingState(DialogState):
    url: rx.Field[str] = rx.field("")
    live: rx.Field[int] = rx.field(-1)
    """The number of the version that is published, if any is."""
    releases: rx.Field[list[ReleaseView]] = rx.field(default_factory=list)
    building: rx.Field[bool] = rx.field(False)
    failed_check: rx.Field[str] = rx.field("")
    """The problems for which the latest version was refused."""
    has_data: rx.Field[bool] = rx.field(False)

    @rx.event
    async def open(self) -> EventSpec:
        await self._load()
        return open_dialog("publish")

    @rx.event(background=True)
    async def publish(self, number: int, anyway: bool = False) -> None:
        async with self:
            self.building, self.refusal, project_id = True, "", self._addressed()
        refusal = failed_check = ""
        try:
            not_checked = await studio().publishing.publish(
                await account(self), project_id, int(number), anyway=anyway is True
            )
            refusal = not_checked and f"It is published, but was not checked. {not_checked}"
        except FailedCheckError as error:
            causes = map(str, (*error.problems[:5], *error.openings))
            refusal, failed_check = str(error), "\n".join(causes)
        except SlopwebError as error:
            refusal = str(error)
        finally:
            async with self:
                await self._load()
                self.building, self.refusal, self.failed_check = False, refusal, failed_check

    @rx.event
    @refused_in_dialog
    async def unpublish(self) -> None:
        await studio().publishing.unpublish(*await self._actor())
        await self._load()

    @refused_in_dialog
    async def _load(self) -> None:
        self.refusal, found = "", await studio().publishing.of(*await self._actor())
        self.failed_check, self.has_data = "", await studio().data.exists(*await self._actor())
        self.cautions = await studio().sharing.cautions(*await self._actor())
        site, address = found.site, public_address(self)
        self.is_local = address.is_local
        self.url = address.site_origin(site.domain or site.label) if site else ""
        self.live = site.live if site and site.live is not None else -1
        self.releases = [ReleaseView(*release) for release in found.releases]
