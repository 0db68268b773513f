"""What a function can import, and what it is told when it cannot."""

import pytest

from tests.support.backends import app_with, function

REFUSED = {
    'import "https://deno.land/x/oak/mod.ts"': 'Use a package from npm, as in "npm:zod@3"',
    'import "https://deno.land/x/xhr@0.1.0/mod.ts"': "Delete the import of xhr",
    'import "jsr:@std/path"': "cannot be imported",
    'import "zod"': '"npm:zod@VERSION"',
    'import "file:///etc/hostname"': "cannot be imported",
    'await import("/etc/hostname")': "There is no file",
    'import "../../../../../etc/hostname"': "There is no file",
    "await import(`../${Deno.args[0]}.json`)": "needs a plain string",
    'import "npm:zod@3/../../../etc/hostname"': "cannot be imported",
    'import "npm:left@git+ssh:a.test"': "is not a package of the npm registry",
}


@pytest.mark.parametrize("source", REFUSED)
async def test_any_other_import_is_a_build_error_that_says_what_to_use(studio, source):
    [error] = await studio.bundler.build(app_with() | function("f", source))
    assert REFUSED[source] in error.message
    assert (error.file, error.line) == ("supabase/functions/f/index.ts", 1)


async def test_one_that_is_turned_off_or_runs_elsewhere_is_not_built(studio):
    app = app_with() | function("f", "not code")
    off = {"supabase/config.toml": b"[functions.f]\nenabled = false"}
    assert (await studio.bundler.build(app | off)).functions == {}
    del app["supabase/slopweb.toml"]
    assert (await studio.bundler.build(app)).functions == {}


async def test_settings_that_cannot_be_read_are_a_build_error(studio):
    [error] = await studio.bundler.build(
        app_with() | function("f", "") | {"supabase/config.toml": b"["}
    )
    assert error.file == "supabase/config.toml"
