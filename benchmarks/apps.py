"""The app that is previewed, and Vite's development server on the same files."""

import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from slopweb.preview import starter, toolchain
from tests.support.services import eventually, free_port

FILES = 80
EDITED = "src/sections/Section0.tsx"

_SECTION = """import {{ Star }} from "lucide-react";
import {{ useState }} from "react";
import {{ Badge }} from "@/components/ui/badge";
import {{ Button }} from "@/components/ui/button";
import {{ Card }} from "@/components/ui/card";

export default function Section{number}() {{
  const [stars, setStars] = useState({number});
  return (
    <Card className="flex items-center justify-between gap-{gap} p-{padding}">
      <h2 className="text-lg font-semibold">{text}</h2>
      <Badge>{{stars}}</Badge>
      <Button variant="outline" onClick={{() => setStars(stars + 1)}}>
        <Star className="size-4" /> Star
      </Button>
    </Card>
  );
}}
"""


def section(number: int, text: str, padding: int = 4) -> str:
    return _SECTION.format(number=number, text=text, gap=number % 8, padding=padding)


def app(text: str, sections: int | None = None) -> dict[str, bytes]:
    """The starter, and sections on its home page: by default as many as make 80 files."""
    numbers = range(sections or FILES - len(starter.files()))
    imports = "".join(f'import Section{n} from "@/sections/Section{n}";\n' for n in numbers)
    tags = "".join(f"<Section{n} />" for n in numbers)
    home = f"{imports}\nexport default function Home() {{\n  return <main>{tags}</main>;\n}}\n"
    own = {f"src/sections/Section{n}.tsx": section(n, f"Section {n}") for n in numbers}
    own |= {EDITED: section(0, text), "src/pages/Home.tsx": home}
    return {**starter.files(), **{path: source.encode() for path, source in own.items()}}


@contextmanager
def vite(folder: Path, files: Mapping[str, bytes]) -> Iterator[tuple[str, psutil.Process]]:
    """`npm install` and `vite`, in a new folder. Yields its URL and its process."""
    toolchain.write_files(folder, files)
    toolchain.run(["npm", "install", "--no-audit", "--no-fund"], folder, "npm install")
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = ["node", "node_modules/vite/bin/vite.js", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: answers(url))
            yield url, psutil.Process(server.pid)
        finally:
            server.terminate()


def answers(url: str) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(url, trust_env=False, verify=False).status_code < 500
    return False
