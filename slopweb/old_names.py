"""Keeps every released name working, through one table and one import finder.

An old name gives the same object as today's. The few that have no such object are in old_calls.py.
"""

import functools
import importlib
import inspect
import operator
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

RENAMED = {
    # A module.
    "agent.hands": "agent.steps",
    "agent.installing": "old_calls",
    "agent.painting": "old_calls",
    "agent.setbacks": "agent.repeats",
    "exchange.haul": "exchange.parsed",
    "exchange.loose": "exchange.lenient",
    "exchange.scribe": "exchange.turn_builder",
    "preview.recent": "preview.cache",
    "providers.lessons": "providers.quirk_detection",
    "providers.painter": "providers.image_model",
    "providers.pasted": "providers.user_input",
    "runs.changes": "projects.changes",
    "runs.exporting": "projects.exporting",
    "runs.importing": "projects.importing",
    "runs.models": "models.registry",
    "runs.passwords": "accounts.passwords",
    "runs.publishing": "projects.publishing",
    "runs.sharing": "projects.sharing",
    "runs.shelf": "projects.library",
    "runs.studio": "studio",
    "runs.team": "accounts.team",
    "runs.titles": "store.apps.titles",
    "runs.workbench": "projects.editing",
    "web.addresses": "addresses",
    "store.access": "store.people.access",
    "store.accounts": "store.people.accounts",
    "store.backups": "store.engine.backups",
    "store.branches": "store.chat.branches",
    "store.comms": "store.chat.comms",
    "store.copying": "store.apps.copying",
    "store.database": "store.engine.database",
    "store.files": "store.apps.files",
    "store.guesses": "store.people.sign_in_attempts",
    "store.images": "store.apps.images",
    "store.invites": "store.people.invites",
    "store.log": "store.chat.log",
    "store.members": "store.people.members",
    "store.paths": "store.apps.paths",
    "store.pending": "store.chat.pending",
    "store.places": "store.engine.connect",
    "store.postgres": "store.engine.postgres",
    "store.projects": "store.apps.projects",
    "store.purging": "store.apps.purging",
    "store.queue": "store.chat.queue",
    "store.records": "store.chat.records",
    "store.schema": "store.engine.schema",
    "store.shares": "store.people.shares",
    "store.sites": "store.apps.sites",
    "store.spending": "store.people.spending",
    "store.sqlite": "store.engine.sqlite",
    "store.tokens": "store.people.tokens",
    "store.turns": "store.chat.turns",
    "store.vault": "store.engine.vault",
    "store.versions": "store.apps.versions",
    "ui.margins": "ui.chat_extras",
    "web.doors": "web.auth_routes",
    "web.passes": "web.credentials",
    # A name in today's module. It is now in the same one, or in the one that is named.
    "agent.comms:TOKENS_A_PAINTING": ":TOKENS_AN_IMAGE",
    "agent.loop:Crew": "agent.turn_models:TurnModels",
    "agent.outcomes:ImageOrder": "old_calls:ImageOrder",
    "agent.outcomes:PackageOrder": "old_calls:PackageOrder",
    "agent.repeats:Setbacks": ":RepeatGuard",
    "agent.steps:Hands": ":StepRunner",
    "store.apps.files:add_unused": "old_calls:add_unused",
    "agent.tools:ALL_TOOLS": "old_calls:ALL_TOOLS",
    "agent.tools:AddDependency": "old_calls:AddDependency",
    "agent.tools:BASIC_TOOLS": "old_calls:BASIC_TOOLS",
    "agent.tools:DeleteFile": "agent.tools.editing:DeleteFile",
    "agent.tools:EditFile": "agent.tools.editing:EditFile",
    "agent.tools:GenerateImage": "old_calls:GenerateImage",
    "agent.tools:ListFiles": "agent.tools.reading:ListFiles",
    "agent.tools:MAX_LISTED": "agent.tools.reading:MAX_LISTED",
    "agent.tools:MAX_MATCHES": "agent.tools.reading:MAX_MATCHES",
    "agent.tools:MAX_READ": "agent.tools.reading:MAX_READ",
    "agent.tools:ReadFile": "agent.tools.reading:ReadFile",
    "agent.tools:RenameFile": "agent.tools.editing:RenameFile",
    "agent.tools:SearchFiles": "agent.tools.reading:SearchFiles",
    "agent.tools:Tool": "agent.tool:FileTool",
    "agent.tools:Tools": "agent.tool_calls:Tools",
    "agent.tools:WriteFile": "agent.tools.editing:WriteFile",
    "agent.tools:run": "old_calls:run_tool",
    "agent.tools:spec": "agent.tool_calls:spec",
    "exchange.parsed:Haul": ":ParsedImport",
    "exchange.turn_builder:Scribe": ":TurnBuilder",
    "preview.cache:Recent": ":BundleCache",
    "preview.dependencies:Installer": "preview.installer:Installer",
    "preview.dependencies:needed": "old_calls:needed",
    "preview.dependencies:read": "old_calls:read",
    "preview.dependencies:uses_tailwind_3": "old_calls:uses_tailwind_3",
    "preview.dependencies:with_dependency": "old_calls:with_dependency",
    "projects.editing:Workbench": ":ProjectEditor",
    "projects.library:Shelf": ":ProjectLibrary",
    "providers.image_model:Painter": ":ImageModel",
    "providers.model:QUEUE": "providers.http:QUEUE",
    "providers.quirk_detection:lesson": ":rule_from",
    "runs.watcher:Margins": ":ChatExtras",
    "store.apps.files:plant": ":create_initial",
    "store.engine.database:take_time": ":allow_long_transaction",
    "store.people.access:Standing": ":ProjectAccess",
    "store.people.access:standing": ":find",
    "trajectory.turn:ACTIVITY": "old_calls:ACTIVITY",
    "trajectory.wording:Verbs": "old_calls:Verbs",
    "ui.chat_extras:in_margins": ":with_extras",
    "ui.panes:Wishes": ":OpenViews",
    "ui.state.access:pass_of": ":credential_of",
    "ui.state.actions:P": "old_calls:P",
    "ui.state.dialogs:Step": "old_calls:Step",
    "web.auth_routes:Doors": ":AuthRoutes",
    "web.credentials:Pass": ":Credential",
    "web.notices:notice": "old_calls:notice",
    # An attribute of today's class. It is now another, or a function of the instance.
    "agent.steps:StepRunner.painter": ".image_model",
    "agent.turn_models:TurnModels.painter": ".image_model",
    "agent.turn_models:TurnModels.tools": "old_calls:tools_of",
    "exchange.turn_builder:TurnBuilder.haul": ".parsed",
    "models.registry:Models.crew": ".for_turn",
    "models.registry:Models.learn_keys": ".current_redactor",
    "preview.bundler:Bundler.recent": ".cache",
    "providers.image_model:ImageModel.paint": ".generate",
    "runs.watcher:Snapshot.margins": ".extras",
    "runs.watcher:Snapshot.standing": ".project_access",
    "studio:Studio.comms": ".library.comms",
    "studio:Studio.projects": ".library.recent",
    "studio:Studio.resend": ".prompts.resend",
    "studio:Studio.retry": ".prompts.retry",
    "studio:Studio.send": ".prompts.send",
    "studio:Studio.send_or_queue": ".prompts.send_or_queue",
    "studio:Studio.send_pending": ".prompts.send_pending",
    "studio:Studio.shelf": ".library",
    "studio:Studio.snapshot": ".feed.snapshot",
    "studio:Studio.start_demo": ".prompts.start_demo",
    "studio:Studio.stop": ".prompts.stop",
    "studio:Studio.switch_model": ".prompts.switch_model",
    "studio:Studio.withdraw": ".prompts.withdraw",
    "studio:Studio.workbench": ".editor",
    "web.gate:Gate.doors": ".auth_routes",
    "web.sign_in:SignIn.pass_of": ".credential_of",
    # A keyword argument of whatever is in today's module or package.
    "agent(crew)": "turn_models",
    "agent(hands)": "step_runner",
    "agent(painter)": "image_model",
    "exchange(haul)": "parsed",
    "exchange(scribe)": "builder",
    "projects.importing(haul)": "parsed",
    "runs.watcher(margins)": "extras",
    "runs.watcher(standing)": "project_access",
    "ui.chat_extras(margins)": "extras",
    "ui.panes(wishes)": "open_views",
    "ui.picker(standing)": "project_access",
}


class Finder:
    """Answers the import of a moved module, and adds the old names to each of today's."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if not name.startswith("slopweb."):
            return None
        if moved := RENAMED.get(name.removeprefix("slopweb.")):
            return ModuleSpec(name, _Redirect(name, f"slopweb.{moved}"))
        spec = PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _WithOldNames(name, spec.loader.path)
        return spec


class _Redirect(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        sys.modules[self.name] = importlib.import_module(self.path)


class _WithOldNames(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        here, names, keywords = self.name.removeprefix("slopweb."), {}, {}
        for old, new in RENAMED.items():
            place, _, name = old.partition(":")
            package, _, keyword = old.removesuffix(")").partition("(")
            if keyword and f"{here}.".startswith(f"{package}."):
                keywords[keyword] = new
            elif place == here and "." in name:
                class_name, attribute = name.split(".")
                setattr(getattr(module, class_name), attribute, _old_attribute(new))
            elif place == here and name:
                names[name] = here + new if new.startswith(":") else new
        if names:
            vars(module)["__getattr__"] = functools.partial(_old_name, module, names)
        if keywords:
            _accept_keywords(module, module.__name__, keywords)


def _today(place: str) -> Any:
    module, _, name = place.partition(":")
    return getattr(importlib.import_module(f"slopweb.{module}"), name)


def _old_name(module: ModuleType, names: dict[str, str], name: str) -> Any:
    if name not in names:
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
    return _today(names[name])


def _old_attribute(new: str) -> property:
    if not new.startswith("."):
        return property(lambda instance: _today(new)(instance))
    *owners, name = new[1:].split(".")

    def assign(instance: object, value: object) -> None:
        setattr(functools.reduce(getattr, owners, instance), name, value)

    return property(operator.attrgetter(new[1:]), assign)


def _accept_keywords(owner: object, module: str, keywords: dict[str, str]) -> None:
    """Wraps each public function of a module or a class that has one of the new parameters."""
    for name, value in list(vars(owner).items()):
        is_public = not name.startswith("_") or name == "__init__"
        if not is_public or getattr(value, "__module__", None) != module:
            continue
        if inspect.isclass(value):
            _accept_keywords(value, module, keywords)
        elif inspect.isfunction(value):
            present = value.__code__.co_varnames[: value.__code__.co_argcount]
            if renamed := {old: new for old, new in keywords.items() if new in present}:
                setattr(owner, name, _with_keywords(value, renamed))


def _with_keywords(function: Callable[..., Any], renamed: dict[str, str]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        kwargs |= {new: kwargs.pop(old) for old, new in renamed.items() if old in kwargs}
        return function(*args, **kwargs)

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        return await call(*args, **kwargs)

    wrapper = call_async if inspect.iscoroutinefunction(function) else call
    vars(wrapper)["old_keywords"] = renamed
    return functools.wraps(function)(wrapper)
