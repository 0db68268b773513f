"""A preview's code, kept as modules, so that a build and an update handle only what is new."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

SCRIPT = "/_slopweb/app.js"
SOURCE_MAP = f"{SCRIPT}.map"
STYLES = "/_slopweb/app.css"


@dataclass(frozen=True)
class Module:
    hash: str
    id: str
    """The file's path, which may end in a query."""
    text: str
    """Its entry in the table of js/runtime/modules.js."""
    map: str
    """The source map of all but the entry's first line. Empty if the code is not the app's."""


class Program(Mapping[str, bytes]):
    """The script and its source map by their paths. Each is joined when it is asked for."""

    def __init__(self, about: Mapping[str, Any], modules: Sequence[Module]) -> None:
        self.about = about
        self.modules = modules

    def __iter__(self) -> Iterator[str]:
        return iter((SCRIPT, SOURCE_MAP))

    def __len__(self) -> int:
        return 2

    def __contains__(self, path: object) -> bool:
        return path in (SCRIPT, SOURCE_MAP)

    def __getitem__(self, path: str) -> bytes:
        if path == SOURCE_MAP:
            return _source_map(self.modules).encode()
        if path != SCRIPT:
            raise KeyError(path)
        urls = [json.dumps(package["url"]) for package in self.about["packages"]]
        imports = "".join(f"import * as $p{at} from {url};" for at, url in enumerate(urls))
        names = ",".join(f"$p{at}" for at in range(len(urls)))
        start = (
            f"await __slopweb.start({json.dumps(self.about)}, [{names}], {_table(self.modules)})"
        )
        return f"{imports}{start};\n//# sourceMappingURL={SOURCE_MAP}\n".encode()

    @property
    def files(self) -> list[str]:
        """Returns the paths of the app's files that it was compiled from."""
        return [module.id.partition("?")[0][1:] for module in self.modules if module.map]

    @property
    def size(self) -> int:
        return sum(len(module.text) + len(module.map) for module in self.modules)

    def update_for(self, running: Collection[str], *, with_map: bool) -> dict[str, Any]:
        """Returns what a page lacks that runs the modules with these hashes."""
        added = [module for module in self.modules if module.hash not in running]
        return {
            "about": self.about,
            "gone": list(set(running) - {module.hash for module in self.modules}),
            "script": _table(added),
            "map": _source_map(added) if with_map else "",
        }


def _table(modules: Sequence[Module]) -> str:
    return f"[\n{''.join(module.text for module in modules)}]"


def _source_map(modules: Sequence[Module]) -> str:
    """Returns the index map of a script whose table begins on its first line."""
    sections, line = [], 1
    for module in modules:
        if module.map:
            sections.append(f'{{"offset":{{"line":{line + 1},"column":0}},"map":{module.map}}}')
        line += module.text.count("\n")
    return f'{{"version":3,"sections":[{",".join(sections)}]}}'
