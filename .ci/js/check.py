"""Runs Biome on the JavaScript and TypeScript, and tsc on what is source. `--write` fixes it.

The files in unchecked.txt are older than these checks, and stay out of both.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
TOOLS = HERE / "node_modules" / ".bin"
TSC = HERE / "node_modules" / "typescript" / "bin" / "tsc"
"""Not the one in `.bin`, which can be that of the TypeScript that checks apps."""
UNCHECKED = set((HERE / "unchecked.txt").read_text().split())


def checked_files() -> list[str]:
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    paths = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    scripts = {path for path in paths if re.search(r"\.[cm]?[jt]sx?$", path)}
    return sorted(path for path in scripts - UNCHECKED if (ROOT / path).exists())


def passes_biome(paths: list[str]) -> bool:
    options = ["--config-path", str(HERE), "--error-on-warnings", *sys.argv[1:]]
    return subprocess.call([TOOLS / "biome", "check", *options, *paths], cwd=ROOT) == 0


def passes_tsc(paths: list[str]) -> bool:
    """tsc also reports on each unchecked file that a checked one imports. That is left out."""
    config = HERE / "node_modules" / "tsconfig.json"
    files = [str(ROOT / path) for path in paths]
    config.write_text(json.dumps({"extends": "../tsconfig.json", "files": files}))
    command = [str(TSC), "--project", str(config), "--pretty", "false"]
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)
    reports = re.findall(r"^\S.*(?:\n .*)*", done.stdout, re.MULTILINE)
    errors = [report for report in reports if report.partition("(")[0] not in UNCHECKED]
    print(*errors, f"tsc checked {len(paths)} files, and found {len(errors)} errors.", sep="\n")
    return not errors and (done.returncode == 0 or bool(reports))


if __name__ == "__main__":
    found = checked_files()
    source = [path for path in found if not path.startswith("tests/")]
    sys.exit(not all([passes_biome(found), passes_tsc(source)]))
