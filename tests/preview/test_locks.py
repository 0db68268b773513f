import fnmatch
import json
import uuid

import pytest

from slopweb.preview import locks
from slopweb.preview.bundle import Bundle
from slopweb.preview.locks import Lock, Package

PAGE = b'<script type="module" src="/src/main.js"></script>'


class Family:
    """An outer package that needs an inner one, of which there are several versions."""

    def __init__(self, registry):
        mark = uuid.uuid4().hex[:8]
        for version in ("1.0.0", "1.2.1", "1.2.5", "1.9.0", "2.0.0"):
            code = {"index.js": f"export default 'inner {version}'"}
            self.inner = registry.publish(f"inner-{mark}", code, version)
        self.needs = {"dependencies": {self.inner: "^1.0.0"}}
        code = {"index.js": f"export {{ default }} from '{self.inner}'"}
        self.outer = registry.publish(f"outer-{mark}", code, "1.0.0", **self.needs)
        self.manifest = {"dependencies": {self.outer: "^1.0.0"}}

    def lock(self, name, inner):
        packages = {
            (self.outer,): Package(self.outer, "1.0.0", self.needs),
            (self.inner,): Package(self.inner, inner),
        }
        lock = Lock(self.manifest["dependencies"], packages)
        return {name: lock.as_npms(self.manifest) if name == locks.NPM else lock.as_buns()}

    def app(self, imported):
        main = f'import word from "{imported}"; alert(word)'.encode()
        manifest = json.dumps(self.manifest).encode()
        return {"index.html": PAGE, "src/main.js": main, "package.json": manifest}


@pytest.fixture
def family(registry):
    return Family(registry)


async def built(studio, app):
    bundle = await studio.bundler.build(app, production=True)
    assert isinstance(bundle, Bundle), bundle
    [path] = fnmatch.filter(bundle.resources, "/*.js")
    return bundle.resources[path].decode(), bundle.remarks


@pytest.mark.parametrize("name", [locks.NPM, locks.BUN])
async def test_a_dependencys_own_dependency_is_at_its_locked_version(studio, family, name):
    script, remarks = await built(studio, family.app(family.outer) | family.lock(name, "1.0.0"))
    assert ("inner 1.0.0" in script, remarks) == (True, ())


async def test_of_two_locks_the_one_that_fits_package_json_counts(studio, family):
    fresh = family.lock(locks.BUN, "1.2.5")
    stale = {
        name: text.replace(b'"^1.0.0"', b'"^0.1.0"')
        for name, text in family.lock(locks.NPM, "1.0.0").items()
    }
    assert "inner 1.2.5" in (await built(studio, family.app(family.outer) | fresh | stale))[0]


async def test_the_nearest_version_in_range_stands_in_for_one_that_is_gone(studio, family):
    app = family.app(family.outer) | family.lock(locks.NPM, "1.2.2")
    script, [remark] = await built(studio, app)
    assert "inner 1.2.1" in script
    assert f"{family.inner} 1.2.2 is gone. 1.2.1 is" in remark


async def test_a_hoisted_package_can_be_imported_and_an_unused_path_stops_nothing(studio, family):
    family.manifest["dependencies"]["tools"] = "file:../tools"
    assert "inner 1.9.0" in (await built(studio, family.app(family.inner)))[0]
    [error] = await studio.bundler.build(family.app("tools"))
    assert '"tools" is not installed' in error.message


def test_nothing_in_a_lock_can_name_an_address_or_a_path():
    address = "https://elsewhere.test/a.tgz"
    entries = {
        "": {"dependencies": {"a": "1.0.0"}},
        "node_modules/a": {
            "version": "1.0.0",
            "resolved": address,
            "dependencies": {"b": address, "c": "npm:c@file:../elsewhere", "d": "1", "e": "1"},
        },
        "node_modules/b": {"version": "1.0.0"},
        "node_modules/c": {"version": "1.0.0", "integrity": address},
        "node_modules/d": {"version": address},
        "node_modules/e": {"version": "1.0.0", "name": "../elsewhere"},
        "node_modules/../../elsewhere": {"version": "1.0.0"},
    }
    lock = locks.read(locks.NPM, json.dumps({"packages": entries}).encode())
    assert sorted(lock.packages) == [("a",), ("b",), ("c",)]
    assert b"elsewhere" not in lock.for_only({"a": "1.0.0"}).as_buns()


@pytest.mark.parametrize("content", [b"", b"[]", b'{"packages": {"": 1, "node_modules/a": 2}}'])
def test_a_damaged_lock_locks_nothing(content):
    assert [locks.read(name, content) for name in (locks.NPM, locks.BUN)] == [Lock(), Lock()]
