"""The tool that reads a page, a file or a picture from the web."""

from pydantic import Field

from slopweb.agent.outcomes import Outcome, ToolError, as_tool_error
from slopweb.agent.quoting import quoted
from slopweb.agent.tool import Effect, Tool, ToolContext
from slopweb.trajectory.events import Display


class FetchUrl(Tool):
    """Read a web page as Markdown, or JSON, a PDF or a picture."""

    name = "fetch_url"
    effect = Effect.READS
    may_run_again = True
    display = Display(
        doing="Fetching a page",
        done="Fetched",
        failed="Could not fetch",
        icon="globe",
        subject=("url",),
    )

    url: str
    look: bool = Field(False, description="Add its colours, fonts and a screenshot.")
    start: int = Field(0, ge=0, description="Where to read on.")

    async def perform(self, context: ToolContext) -> Outcome:
        if context.fetcher is None:
            raise ToolError("This server fetches nothing. Go on without it.")
        await self.report(context)
        with as_tool_error():
            project_id = context.journal.lease.project_id
            got = await context.fetcher.fetch(project_id, self.url, self.start, self.look)
        parts = [*got.remarks, *([quoted(got.text, "the web")] if got.text else [])]
        return Outcome("\n".join(parts), ok=got.ok, pictures=got.pictures)
