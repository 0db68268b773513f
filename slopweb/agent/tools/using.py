"""The tool that uses the app as a person would, and can keep the run as a scenario."""

from dataclasses import replace

from pydantic import Field

from slopweb.agent.checking import problems_of
from slopweb.agent.outcomes import Files, Outcome, ToolError, as_tool_error, written
from slopweb.agent.tool import Effect, Tool, ToolContext
from slopweb.images import of_screenshot
from slopweb.inspection import scenarios
from slopweb.inspection.findings import Run
from slopweb.inspection.scenarios import DESKTOP, MAX_SCENARIOS, MAX_STEPS, Scenario, Step
from slopweb.store.apps.files import blob_hash
from slopweb.store.apps.paths import require_new_path
from slopweb.trajectory.events import Display
from slopweb.trajectory.wording import count, plain_name

MAX_SNAPSHOT = 6000


class UseApp(Tool):
    """Use the app in a browser, as a new visitor: each call starts at / with nothing saved.

    It stops at the first step that fails, and returns the page, the console and a screenshot.
    """

    name = "use_app"
    effect = Effect.READS
    may_run_again = True
    display = Display(
        doing="Using the app",
        done="Used the app",
        failed="Using the app failed",
        icon="mouse_pointer_click",
        gist="keep_as",
        guests_see="successes",
    )

    steps: list[Step] = Field(max_length=MAX_STEPS)
    width: int = Field(DESKTOP, ge=280, le=2560, description="In pixels. 360 is a phone.")
    keep_as: str = Field(
        "",
        max_length=80,
        description="If the run passes, keep it as a scenario of this name, such as "
        '"Add a task". It replaces one of the same name.',
    )

    def effect_of_call(self) -> Effect:
        return Effect.CHANGES_PROJECT if self.keep_as.strip() else Effect.READS

    async def perform(self, context: ToolContext) -> Outcome:
        if context.inspector is None:
            raise ToolError("This server does not open apps. Go on without using it.")
        steps = self.steps or [Step(action="goto", value="/")]
        scenario = Scenario(name=self.keep_as.strip(), width=self.width, steps=steps)
        await self.report(context)
        with as_tool_error():
            run = await context.inspector.use(
                context.files, scenario, context.journal.lease.project_id
            )
        outcome = Outcome("\n\n".join(_described(scenario, run)), ok=run.ok)
        if run.screenshot:
            caption = f"{run.path[:200]} at {self.width} px"
            outcome = replace(outcome, pictures={caption: of_screenshot(run.screenshot)})
        return _kept(scenario, context.files, outcome) if scenario.name and run.ok else outcome


def _kept(scenario: Scenario, files: Files, used: Outcome) -> Outcome:
    slug = plain_name(scenario.name, 60) or blob_hash(scenario.name.encode())[:8]
    if (path := scenarios.path_of(slug)) not in files:
        if len(scenarios.paths_in(files)) >= MAX_SCENARIOS:
            full = f"It was not kept: an app has at most {MAX_SCENARIOS} scenarios. Delete one."
            return replace(used, result=f"{full}\n{used.result}")
        require_new_path(path, files)
    saved = written(files, path, scenario.as_file())
    return replace(
        used,
        result=f"Kept as {path}. Every check now replays it.\n{used.result}",
        change=saved.change,
        writes={**scenarios.test_runner(files), **saved.writes} if saved.writes else {},
        label="Kept a scenario",
    )


def _described(scenario: Scenario, run: Run) -> list[str]:
    if run.ok:
        paragraphs = [f"{count(run.passed, 'step')} passed."]
    else:
        step = scenario.steps[run.passed]
        causes = [*map(str, problems_of(run.findings)), *filter(None, [run.miss])]
        alike = (
            scenarios.nearest(step, run.snapshot)
            if run.miss and step.action not in ("goto", "press")
            else []
        )
        causes += [f"The nearest are: {', '.join(alike)}."] if alike else []
        paragraphs = [f"Error: Step {run.passed + 1}, {step}, failed. " + "\n".join(causes)]
    if run.path:
        cut = "\n[Cut.]" if len(run.snapshot) > MAX_SNAPSHOT else ""
        paragraphs.append(f"The page, at {run.path}:\n{run.snapshot[:MAX_SNAPSHOT]}{cut}")
    paragraphs.append(
        "\n".join(["The console:", *run.console]) if run.console else "The console is empty."
    )
    if run.blocked:
        hosts = ", ".join(run.blocked[:10])
        paragraphs.append(
            f"This browser has no network, so {hosts} did not answer. That is not the app's fault."
        )
    return [paragraph.encode(errors="replace").decode() for paragraph in paragraphs]
