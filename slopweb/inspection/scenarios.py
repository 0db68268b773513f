"""Scenarios: steps that every check replays. Each is a file of the app, and a Playwright test."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from slopweb.errors import SlopwebError
from slopweb.inspection.findings import Files, Finding, Run
from slopweb.inspection.programs import SOURCE
from slopweb.preview.dependencies import MANIFEST, Manifest

MAX_SCENARIOS = 30
MAX_STEPS = 40
DESKTOP = 1280
PLAYWRIGHT = "1.66.1"

_PATH = re.compile(r"scenarios/([^/]+)\.scenario\.json")
_ROLES = {
    "click": ("button", "link", "tab", "menuitem", "option", "checkbox", "radio", "switch"),
    "fill": ("textbox", "searchbox", "spinbutton"),
    "select": ("combobox", "listbox"),
}
_NAMED = re.compile(r"""^\s*- '?(\w+) "((?:[^"\\]|\\.)+)"|^\s*- (\w+): (.+)""", re.MULTILINE)


class Step(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    action: Literal[
        "goto", "click", "fill", "select", "press", "upload", "expect", "expect_gone", "visitor"
    ]
    target: str = Field("", max_length=300, description="A name, label or visible text.")
    value: str = Field(
        "",
        max_length=5000,
        description="goto: a path. fill: the text. select: an option. press: a key, such as "
        "Enter. upload: a file of the app, or any name for a sample. expect, expect_gone: "
        "part of a text, in any case, that must show or be gone within 4 seconds, anywhere or "
        "within the target. A checkbox shows checked or unchecked. visitor: a name, to go on in "
        "that person's own browser. To come back to the first person, name them in step 1.",
    )

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.action in ("goto", "expect", "expect_gone", "visitor") and not self.value:
            self.target, self.value = "", self.target
        if self.action in ("click", "fill", "select") and not self.target.strip():
            raise ValueError(f"{self.action} needs a target")
        if (
            self.action in ("select", "press", "expect", "expect_gone", "visitor")
            and not self.value
        ):
            raise ValueError(f"{self.action} needs a value")
        if self.action == "goto" and re.match(r"\s*(\w[\w+.-]*:|[/\\]\s*[/\\])", self.value):
            raise ValueError("goto takes a path in the app, such as /about")
        return self

    def __str__(self) -> str:
        return " ".join([self.action, *(f'"{text}"' for text in (self.target, self.value) if text)])


class Scenario(BaseModel):
    name: str = Field("", max_length=200)
    width: int = Field(DESKTOP, ge=280, le=2560)
    steps: list[Step] = Field(min_length=1, max_length=MAX_STEPS)

    def as_file(self) -> bytes:
        return f"{self.model_dump_json(indent=2, exclude_defaults=True)}\n".encode()


def path_of(slug: str) -> str:
    return f"scenarios/{slug}.scenario.json"


def slug_of(path: str) -> str | None:
    found = _PATH.fullmatch(path)
    return found[1] if found else None


def paths_in(paths: Iterable[str]) -> list[str]:
    return sorted(filter(slug_of, paths))


def read(path: str, content: bytes) -> Scenario:
    try:
        scenario = Scenario.model_validate_json(content.decode("utf-8-sig", "replace"))
    except ValidationError as error:
        fault = error.errors()[0]
        cause = ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))
        raise SlopwebError(f"This scenario cannot be read. {cause}.") from None
    return scenario.model_copy(update={"name": scenario.name or slug_of(path)})


def test_runner(files: Files) -> dict[str, bytes]:
    """Returns the files that an app still needs for `npx playwright test` to run its scenarios."""
    exported = SOURCE / "export"
    needed = {
        f"scenarios/{name}": (exported / name).read_bytes()
        for name in ("steps.js", "scenarios.spec.js")
    }
    if not any(path.startswith("playwright.config.") for path in files):
        needed["playwright.config.js"] = (exported / "playwright.config.js").read_bytes()
    if manifest := Manifest(files).with_tool("@playwright/test", PLAYWRIGHT):
        needed[MANIFEST] = manifest
    return {path: new for path, new in needed.items() if files.get(path) != new}


def failures(scenario: Scenario, run: Run, path: str, content: bytes) -> list[Finding]:
    """Returns why a kept scenario failed: the app's own errors, or else the step that missed."""
    if run.ok:
        return []
    step = scenario.steps[run.passed]
    seen = f'in the scenario "{scenario.name}", at step {run.passed + 1}: {step}'
    if run.findings:
        return [replace(finding, seen=seen) for finding in run.findings]
    starts = [found.start() for found in re.finditer(rb'"action"\s*:', content)]
    line = content.count(b"\n", 0, starts[run.passed]) + 1 if starts[run.passed :] else 1
    message = f'The scenario "{scenario.name}" fails at step {run.passed + 1}. {run.miss}'
    alike = ", ".join(nearest(step, run.snapshot))
    return [Finding(message, path, line, f"The page has: {alike}" if alike else None)]


def nearest(step: Step, snapshot: str) -> list[str]:
    """Returns what an accessibility snapshot has that is most like what a step looked for."""
    wanted = (step.value if step.action.startswith("expect") else step.target).lower()
    named = {
        (found[1] or found[3], (found[2] or found[4])[:80]) for found in _NAMED.finditer(snapshot)
    }

    def likeness(one: tuple[str, str]) -> float:
        role, name = one
        fits = role in _ROLES.get(step.action, ())
        return difflib.SequenceMatcher(None, wanted[:200], name.lower()).ratio() + fits / 3

    closest = sorted(sorted(named), key=likeness, reverse=True)[:5]
    return [f'{role} "{name}"' for role, name in closest]
