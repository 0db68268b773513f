"""The files by which an app has a backend here, and the values that its code is given."""

import re
from collections.abc import Container, Mapping
from typing import TypeVar

MARKER = "supabase/slopweb.toml"
"""An app with migrations but without this file has its Supabase project elsewhere."""
CLIENT = "src/integrations/supabase/client.ts"
TYPES = "src/integrations/supabase/types.ts"
MIGRATIONS = "supabase/migrations/"
FUNCTIONS = "supabase/functions/"
CONFIG = "supabase/config.toml"

PLACEHOLDER = "__SLOPWEB_BACKEND_"
URL_PLACEHOLDER = f"{PLACEHOLDER}URL__"
KEY_PLACEHOLDER = f"{PLACEHOLDER}KEY__"
VARIABLES = {
    "VITE_SUPABASE_URL": URL_PLACEHOLDER,
    "VITE_SUPABASE_PUBLISHABLE_KEY": KEY_PLACEHOLDER,
    "VITE_SUPABASE_ANON_KEY": KEY_PLACEHOLDER,
}
"""One build serves many origins and databases, so the real values are put in as it is served."""

_MIGRATION = re.compile(rf"{MIGRATIONS}[^/]+\.sql")

T = TypeVar("T")


def has_backend(paths: Container[str]) -> bool:
    return MARKER in paths


def migrations_in(files: Mapping[str, T]) -> dict[str, T]:
    """Returns the migrations of an app that has its backend here, in the order that they apply."""
    paths = sorted(filter(_MIGRATION.fullmatch, files)) if has_backend(files) else []
    return {path: files[path] for path in paths}
