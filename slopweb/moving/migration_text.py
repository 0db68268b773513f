"""A migration of the app's, as statements that can be tried one by one."""

import re
from dataclasses import dataclass
from functools import cached_property

from slopweb.backend import statements

PLATFORM_ROLE = (
    r"(?:postgres|supabase_\w*(?:admin|user)|dashboard_user|authenticator|pgbouncer|pgsodium_\w+)"
)

_ROLE = rf'(?:"{PLATFORM_ROLE}"|{PLATFORM_ROLE}\b)'
_ANY_ROLE = r'(?:"[^"]+"|\w+)'
_GRANTEES = re.compile(
    rf"\b(to|from)\s+({_ANY_ROLE}(?:\s*,\s*{_ANY_ROLE})*)(?=\s*(?:$|using|with|cascade|granted))",
    re.IGNORECASE,
)
_HAS_GRANTEES = re.compile(r"grant|revoke|alter default|(create|alter) policy")
_NEEDLESS = re.compile(
    rf"\s+(?:for\s+(?:role|user)|authorization|granted\s+by)\s+{_ROLE}|(?<=index)\s+concurrently",
    re.IGNORECASE,
)
_HAS_NEEDLESS = re.compile(
    r"grant|revoke|alter default|create schema|(create|drop) (unique )?index"
)
_OWNERSHIP = re.compile(rf"(alter\b.*\bowner\s+to|set\s.*\b(role|authorization))\s+{_ROLE}\s*")
_OLD_FUNCTION_URL = re.compile(r"(https://[\w-]+)\.functions\.supabase\.co/")
"""Only a request to the newer form of address is sent to the app's own function here."""
_OF_PSQL = re.compile(r"^\\(un)?restrict .*", re.MULTILINE)
_NAME = r'(?:"?public"?\.)?"?(\w+)"?'
_CREATED = re.compile(
    rf"\bcreate (?:or replace )?(table|type|function|trigger|view) (?:if not exists )?{_NAME}"
)
_POLICY = re.compile(rf'\bcreate policy ("[^"]+"|\w+) on {_NAME}')
_ALTERED = re.compile(rf"\balter table (?:if exists )?(?:only )?{_NAME} ([^;]*)")
_ADDED = re.compile(r'\b(?:add (?:column )?(?:if not exists )?|rename (?:column )?\S+ to )"?(\w+)')
_NOT_COLUMNS = {"constraint", "primary", "foreign", "unique", "check"}


@dataclass(frozen=True)
class Step:
    """One statement."""

    start: int
    end: int
    line: int
    opening: str
    original: str

    @cached_property
    def sql(self) -> str | None:
        """The statement without Supabase's own roles, or None if it is only about them."""
        sql = _OLD_FUNCTION_URL.sub(r"\1.supabase.co/functions/v1/", self.original)
        if _OWNERSHIP.fullmatch(self.plain):
            return None
        if _HAS_NEEDLESS.match(self.opening):
            sql = _NEEDLESS.sub("", sql)
        if _HAS_GRANTEES.match(self.opening) and (found := _GRANTEES.search(_blanked(sql))):
            named = re.findall(_ANY_ROLE, sql[found.start(2) : found.end(2)])
            ours = [one for one in named if not re.fullmatch(_ROLE, one, re.IGNORECASE)]
            if ours != named:
                return (
                    f"{sql[: found.start(2)]}{', '.join(ours)}{sql[found.end(2) :]}"
                    if ours
                    else None
                )
        return sql

    @cached_property
    def plain(self) -> str:
        """The statement in lowercase, on one line, without comments."""
        return " ".join(re.sub(r"--.*", "", self.original).lower().split())

    @cached_property
    def makes(self) -> set[str]:
        """What it creates, such as "table notes" and "column notes.body"."""
        made = {f"{kind} {name}" for kind, name in _CREATED.findall(self.plain)}
        made |= {f"policy {table}.{name}" for name, table in _POLICY.findall(self.plain)}
        for table, changes in _ALTERED.findall(self.plain):
            made |= {f"column {table}.{one}" for one in set(_ADDED.findall(changes)) - _NOT_COLUMNS}
            made |= {f"table {one}" for one in re.findall(r'^rename to "?(\w+)', changes)}
        return made

    @property
    def changes_rows(self) -> bool:
        return self.opening.startswith(("insert", "update", "delete", "with", "select", "call"))


class Migration:
    def __init__(self, name: str, content: bytes) -> None:
        self.name, self.content = name, content
        self._text = text = _OF_PSQL.sub("", content.decode("utf-8-sig", "replace"))
        self.steps: list[Step] = []
        line, at = 1, 0
        for one in statements.split(text):
            line, at = line + text.count("\n", at, one.start), one.start
            self.steps.append(Step(one.start, one.end, line, one.opening, text[at : one.end]))
        self.makes = {made for step in self.steps for made in step.makes}

    def without(self, left_out: dict[Step, str]) -> bytes:
        """Returns the file as it runs here. What is left out stays as a comment, with why."""
        pieces, at = [], 0
        for step in self.steps:
            pieces.append(self._text[at : step.start])
            at = step.end
            if step.sql is None or step in left_out:
                reason = left_out.get(step, "It is about a role that only Supabase has.")
                lines = f"Skipped when the app moved in. {reason}\n{step.original};".splitlines()
                at += self._text.startswith(";", at)
                pieces.append("\n".join(f"-- {line}" for line in lines))
                pieces.append("" if self._text.startswith(("\n", "\r"), at) else "\n")
            else:
                pieces.append(step.sql)
        text = "".join([*pieces, self._text[at:]])
        return (
            self.content if text == self.content.decode("utf-8-sig", "replace") else text.encode()
        )


def _blanked(sql: str) -> str:
    """Blanks comments and the name of a policy, either of which can have the word "to"."""
    return re.sub(r'--.*|(?<=policy )"[^"]*"', lambda found: " " * len(found[0]), sql, flags=re.I)
