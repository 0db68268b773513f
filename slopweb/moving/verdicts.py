"""Decides whether a migration with failing statements is skipped whole, or runs without them.

At the source a migration ran whole or not at all. So it is skipped whole, unless there is a sign
that it did run there.
"""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from slopweb.moving.described import Schema
from slopweb.moving.faults import Cause, Fault
from slopweb.moving.guessed import Present
from slopweb.moving.migration_text import Migration, Step

_NEAR = 3
"""A failed migration's next attempt is among this many that follow it."""


@dataclass(frozen=True)
class Trial:
    migration: Migration
    failed: Sequence[Fault]
    before: Present
    after: Present
    schema: Schema
    later: Sequence[Migration]

    def waits_for(self) -> Migration | None:
        """Returns the later migration that makes a table which this one needs, if there is one."""
        missing = {f"table {one.missing[1]}" for one in self._faults(Cause.MISSING)}
        makers = [one for one in self.later if one.makes & missing - self.migration.makes]
        is_replaced = any(one.makes & self.migration.makes for one in makers)
        return makers[-1] if makers and not (is_replaced or self._is_tried_again) else None

    def why_skipped(self, has_run: Container[str], *, is_incomplete: bool) -> str | None:
        """`is_incomplete` says that the source had things which no migration makes."""
        doubts = self._faults(Cause.WRONG, Cause.MISSING, Cause.EXISTS)
        if not doubts:
            return None
        left_out = self.left_out()
        is_new = any(
            one.plain not in has_run for one in self.migration.steps if one not in left_out
        )
        if not self._faults(Cause.WRONG, Cause.MISSING) and not is_new:
            return f"It repeats what earlier ones did. {doubts[0]}"
        if self._is_tried_again:
            return f"It fails, and a later one does it again. {doubts[0]}"
        if is_new and self._ran_at_the_source(is_incomplete):
            return None
        return f"It fails. {(self._faults(Cause.WRONG) or doubts)[0]}"

    def left_out(self) -> dict[Step, str]:
        reasons = {one.step: one.message for one in self.failed}
        if any(
            made.startswith("table")
            for one in self._faults(Cause.EXISTS)
            for made in one.step.makes
        ):
            seeds = (one for one in self.migration.steps if self._seeds_old_table(one))
            return dict.fromkeys(seeds, "Its rows would be there twice.") | reasons
        return reasons

    def _ran_at_the_source(self, is_incomplete: bool) -> bool:
        described = {(name, c) for name, one in self.schema.tables.items() for c in one.columns}
        added = self.after.columns - self.before.columns
        functions = {f"{name}()" for name in self.schema.functions}
        if (added & described) or (self.after.names - self.before.names) & functions:
            return True
        if self._faults(Cause.WRONG) or (added and described):
            return False
        lacks_extension = any("extension" in one.step.opening for one in self.failed)
        known = {*self.schema.functions, *self.schema.views}
        return (
            is_incomplete
            or lacks_extension
            or all(one.missing[1] in known for one in self._faults(Cause.MISSING))
        )

    @property
    def _is_tried_again(self) -> bool:
        """Whether the next few migrations make most of what this one would."""
        failing = {one.step for one in self._faults(Cause.EXISTS)}
        new = {made for step in self.migration.steps if step not in failing for made in step.makes}
        again = {made for one in self.later[:_NEAR] for made in one.makes}
        return 2 * len(new & again) > len(new)

    def _seeds_old_table(self, step: Step) -> bool:
        words = step.plain.replace("(", " ").split()
        table = words[2].replace('"', "").removeprefix("public.") if len(words) > 2 else ""
        return step.opening.startswith("insert") and table in self.before.tables

    def _faults(self, *causes: Cause) -> list[Fault]:
        return [one for one in self.failed if one.cause in causes]
