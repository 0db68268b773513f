"""The app that is previewed, and Vite's development server on the same files."""

import json
import re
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
    <Card className="flex items-center justify-between gap-{gap} p-[{padding}px]">
      <h2 className="text-lg font-semibold">{text}</h2>
      <Badge>{{stars}}</Badge>
      <Button variant="outline" onClick={{() => setStars(stars + 1)}}>
        <Star className="size-4" /> Star
      </Button>
    </Card>
  );
}}
"""


def section(number: int, text: str, padding: int = 16) -> str:
    return _SECTION.format(number=number, text=text, gap=number % 8, padding=padding)


def app(text: str, sections: int | None = None, files: int = FILES) -> dict[str, bytes]:
    """The starter, and sections on its home page: by default as many as make `files` files."""
    numbers = range(sections or files - len(starter.files()))
    imports = "".join(f'import Section{n} from "@/sections/Section{n}";\n' for n in numbers)
    tags = "".join(f"<Section{n} />" for n in numbers)
    home = f"{imports}\nexport default function Home() {{\n  return <main>{tags}</main>;\n}}\n"
    own = {f"src/sections/Section{n}.tsx": section(n, f"Section {n}") for n in numbers}
    own |= {EDITED: section(0, text), "src/pages/Home.tsx": home}
    return {**starter.files(), **{path: source.encode() for path, source in own.items()}}


def on_tailwind_3(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The same app with Tailwind 3, set up as Lovable's template has it."""
    manifest = json.loads(files["package.json"])
    del manifest["devDependencies"]["@tailwindcss/vite"]
    manifest["devDependencies"] |= {"tailwindcss": "3.4.19", "postcss": "8.5.35"}
    names = re.findall(r"--([\w-]+): oklch", files["src/theme.css"].decode())
    theme = {"extend": {"colors": {name: f"var(--{name})" for name in names}}}
    config = {"content": ["./index.html", "./src/**/*.{ts,tsx}"], "theme": theme}
    layers = "".join(f"@tailwind {layer};\n" for layer in ("base", "components", "utilities"))
    vite_config = files["vite.config.ts"].decode()
    changed = {
        "package.json": json.dumps(manifest),
        "tailwind.config.js": f"export default {json.dumps(config)};",
        "postcss.config.js": "export default { plugins: { tailwindcss: {} } };",
        "src/index.css": f'@import "./theme.css";\n{layers}',
        "vite.config.ts": re.sub(r"import tailwindcss.*|,? ?tailwindcss\(\)", "", vite_config),
    }
    return {**files, **{path: text.encode() for path, text in changed.items()}}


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
