import json
import shutil
import stat
import zipfile

import pytest

from slopweb.errors import SlopwebError
from slopweb.exchange import archives, inbound
from tests.exchange.samples import APP, app_files, haul_of, zipped

FILES = app_files()
LITTER = {"__MACOSX/app/._index.html": "\0", "app/.DS_Store": "\0", "app/src/": ""}


@pytest.mark.parametrize(
    "content",
    [
        zipped(FILES),
        zipped(FILES, "./"),
        zipped({f"app/{path}": content for path, content in FILES.items()} | LITTER),
        zipped({path.replace("/", "\\"): content for path, content in FILES.items()}, "A\\B\\"),
    ],
    ids=["plain", "dotted", "from macOS", "from PowerShell"],
)
def test_however_it_was_zipped_it_is_the_same_app(content):
    assert haul_of(content, "APP.ZIP").app == FILES


def test_packages_git_and_secrets_are_left_out_and_told_of(tmp_path):
    folder = shutil.copytree(APP, tmp_path / "app")
    script = '<script src="https://cdn.gpteng.co/gptengineer.js" type="module"></script>'
    for path, text in {
        ".git/config": "",
        "node_modules/a/package.json": "{}",
        "dist/index.html": "",
        ".npmrc": "token=hunter2",
        ".env": '# hunter2\nKEY="hunter2\nVITE_IN_KEY=hunter2"\nexport VITE_A=1\r\n',
        "supabase/.env.local": "SERVICE=hunter2",
        "index.html": FILES["index.html"].decode().replace("</body>", f"{script}</body>"),
    }.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    (folder / "node_modules" / "link").symlink_to("a")
    parsed = inbound.from_path(folder)
    assert parsed.app == FILES | {".env": b"export VITE_A=1\n", "supabase/.env.local": b""}
    assert {".git", "node_modules", "dist", ".npmrc", "values other than VITE_* in .env"} < set(
        parsed.skipped
    )

    (folder / "src" / "link").symlink_to(tmp_path)
    with pytest.raises(SlopwebError, match="'src/link' is a link"):
        inbound.from_path(folder)


def test_a_history_beside_the_app_is_known_by_its_content():
    own = {"price_history.toml": b"[prices]", "src/.env.d.ts": b"export {}"}
    history = 'format = "slopweb-history"\nformat_version = 1\n[[turns]]\nprompt = "Hi"'
    parsed = haul_of(zipped(FILES | own | {"chat (1).TOML": history}))
    assert (parsed.app, parsed.branches[0][0].prompt) == (FILES | own, "Hi")


def link():
    entry = zipfile.ZipInfo("src/link")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ({"../evil": ""}, "leads out"),
        ({"node_modules/../../evil": ""}, "leads out"),
        ({"/etc/evil": ""}, "leads out"),
        ({"C:\\evil": ""}, "leads out"),
        ({link(): "/etc/passwd"}, "is a link"),
        ({"a/" * 21 + "b": ""}, "more than 20 folders"),
        ({"./index.html": ""}, "twice"),
        ({"big.bin": bytes(100_000_001)}, "larger than 100 MB"),
        ({f"{n}.bin": bytes(20_000_000) for n in range(10)}, "larger than 200 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unsafe_archive_is_refused_before_anything_is_unpacked(monkeypatch, extra, cause):
    content = zipped(FILES | extra)
    monkeypatch.setattr(archives, "_unpacked", lambda *_: pytest.fail("It was unpacked."))
    with pytest.raises(SlopwebError, match=cause):
        haul_of(content)


def manifest(name):
    return {"package.json": json.dumps({"dependencies": {"react": "19", name: "1"}})}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped(manifest("@tanstack/start")), "early version of TanStack Start, which is not"),
        (zipped(manifest("next")), "Next.js, which is not supported yet"),
        (zipped(FILES | manifest("vue")), "Vue, which is not supported yet"),
        (zipped(manifest("zod")), "no index.html"),
        (zipped(FILES | {"package.json": "{,}"}), "package.json is not valid JSON.*line 1"),
        (zipped(FILES | {"SRC/main.tsx": ""}), "differ only in case"),
        (zipped(FILES | {"index.html/a": ""}), "file and a folder"),
        (zipped(FILES | {f"{n}.ts": "" for n in range(2000)}), "at most 2,000"),
        (zipped({f"{app}/{p}": c for app in "ab" for p, c in FILES.items()}), "several apps"),
        (zipped({"a.txt": "", "inner.zip": zipped(FILES)}), "neither an app"),
        (zipped({"inner.zip": zipped(FILES)}), "binary"),
        (zipped(FILES)[:-300], "cut short"),
        (b"PK\3\4" + b"PK\1\2" * 200_001, "more than 200,000 files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_vite_app_is_told_why(content, cause):
    with pytest.raises(SlopwebError, match=cause):
        haul_of(content)


def test_an_entry_that_understates_its_size_is_damaged():
    content = zipped(FILES | {"bomb": bytes(5_000_000)})
    with pytest.raises(SlopwebError, match="'bomb' is damaged"):
        haul_of(content.replace((5_000_000).to_bytes(4, "little"), (50).to_bytes(4, "little")))
