"""Replaces a Supabase project's URL and keys, where a script spells them out, with variables."""

import base64
import json
from collections.abc import Collection
from dataclasses import dataclass

import regex

from slopweb.moving import literals

_KEY = r"eyJ[\w-]+\.(?P<claims>eyJ[\w-]+)\.[\w-]+|sb_(?P<kind>publishable|secret)_[\w-]+"
_JOINED = regex.compile(
    r"""(["'])https://\1\s*\+\s*([\w.]+)\s*\+\s*(["'])(\.(?:functions\.)?supabase\.co[^"'`\n]*)\3"""
)


@dataclass(frozen=True)
class Variables:
    """The expressions that give a script its backend's URL and keys."""

    url: str
    public_key: str
    service_key: str


class Addresses:
    def __init__(self, hosts: Collection[str]) -> None:
        self.hosts = hosts
        self._projects = {host.partition(".")[0] for host in hosts if ".supabase." in host}
        names = "|".join([r"\$\{[^{}]+\}", *map(regex.escape, sorted(self._projects))])
        hosted = rf"(?:{names})(?P<functions>\.functions)?\.supabase\.(?:co|in)"
        any_host = "|".join([hosted, *map(regex.escape, hosts)])
        self._pattern = regex.compile(rf"(?P<scheme>http|ws)s?://(?:{any_host})(?![\w.:-])|{_KEY}")

    def in_script(self, path: str, script: str, variables: Variables) -> str:
        return literals.replaced(
            _JOINED.sub(r"`https://${\2}\4`", script),
            self._pattern,
            lambda found: self._template(found, variables),
            jsx=path.endswith("x"),
        )

    def in_value(self, value: str, variables: Variables) -> str | None:
        """Returns the expression for a variable's value, if that names the project."""
        template = self._pattern.sub(lambda one: self._template(one, variables) or one[0], value)
        return literals.as_code(template) if template != value else None

    def has_service_key(self, text: str) -> bool:
        return any(self._role(one) == "service_role" for one in self._pattern.finditer(text))

    def _template(self, found: regex.Match[str], variables: Variables) -> str | None:
        if found["scheme"]:
            as_socket = '.replace("http", "ws")' * (found["scheme"] == "ws")
            return f"${{{variables.url}{as_socket}}}" + "/functions/v1" * bool(found["functions"])
        keys = {"anon": variables.public_key, "service_role": variables.service_key}
        return f"${{{keys[role]}}}" if (role := self._role(found)) in keys else None

    def _role(self, found: regex.Match[str]) -> str:
        """Returns whose key a match is, or nothing if it is no key of this project."""
        if not found["claims"]:
            return {"publishable": "anon", "secret": "service_role"}.get(found["kind"], "")
        try:
            claims = json.loads(base64.urlsafe_b64decode(found["claims"] + "=="))
        except (ValueError, RecursionError):
            return ""
        is_foreign = self._projects and "ref" in claims and str(claims["ref"]) not in self._projects
        return "" if is_foreign else str(claims.get("role"))
