"""Lists slopweb's public names, or checks that those of a release still work.

python names.py > names.json        in a checkout of a release
python names.py names.json          prints each name that is gone or takes other calls
"""

import ast
import functools
import importlib
import inspect
import json
import operator
import sys
from pathlib import Path

import slopweb

Parameter = inspect.Parameter
VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def public_names():
    root, names = Path(slopweb.__file__).parent, {}
    for path in sorted(root.rglob("*.py")):
        parts = path.relative_to(root.parent).with_suffix("").parts
        if "migrations" in parts or parts[-1] == "__main__":
            continue
        module = importlib.import_module(".".join(parts).removesuffix(".__init__"))
        names[module.__name__] = None
        for name in defined_in(ast.parse(path.read_text())):
            value = getattr(module, name)
            names[f"{module.__name__}:{name}"] = calls_of(value)
            for member in members_of(value):
                names[f"{module.__name__}:{name}.{member}"] = calls_of(member_of(value, member))
    return names


def defined_in(block):
    for node in block.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            found = [node.name]
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = getattr(node, "targets", None) or [node.target]
            found = [one.id for t in targets for one in ast.walk(t) if isinstance(one, ast.Name)]
        else:
            found = []
        yield from (name for name in found if not name.startswith("_"))


def members_of(value):
    return class_members(value) if inspect.isclass(value) else []


@functools.cache
def class_members(value):
    """The methods, fields and attributes that slopweb's own source gives a class."""
    members = set()
    for one in value.__mro__:
        if one.__module__.startswith("slopweb."):
            [source] = ast.parse(inspect.getsource(one)).body
            members |= set(defined_in(source))
            members |= {
                node.attr
                for node in ast.walk(source)
                if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
                if getattr(node.value, "id", "") == "self" and not node.attr.startswith("_")
            }
    return sorted(members)


def member_of(cls, name):
    member = inspect.getattr_static(cls, name, None)
    return getattr(member, "__func__", None) or getattr(member, "fn", member)


def calls_of(value):
    """A signature without annotations, such as `async (a, b=None, *, c)`."""
    if not (inspect.isfunction(inspect.unwrap(value)) if callable(value) else False):
        is_ours = inspect.isclass(value) and value.__module__.startswith("slopweb.")
        if not is_ours or (issubclass(value, Exception) and "__init__" not in vars(value)):
            return None
    parameters = [
        Parameter(p.name, p.kind, default=p.empty if p.default is p.empty else None)
        for p in inspect.signature(value).parameters.values()
    ]
    return "async " * inspect.iscoroutinefunction(value) + str(inspect.Signature(parameters))


def broken(released):
    for name, calls in released.items():
        try:
            check(name, calls)
        except (ImportError, AttributeError, TypeError) as error:
            yield f"{name}: {error}"


def check(name, calls):
    module, _, path = name.partition(":")
    value = importlib.import_module(module)
    outer, _, member = path.partition(".")
    value = getattr(value, outer) if outer else value
    if member:
        if inspect.getattr_static(value, member, value) is value and member not in members_of(
            value
        ):
            raise AttributeError("it is gone")
        value = calls and method_of(value, member)
    if calls:
        require_calls(value, calls)


def method_of(cls, name):
    """An old name of a method may lead through attributes, which only an instance has."""
    if not isinstance(member := member_of(cls, name), property):
        return member
    if cls.__name__ == "Studio":
        from slopweb.settings import Settings

        return operator.attrgetter(name)(cls(Settings())).__func__
    return member.fget(cls)


def require_calls(value, calls):
    old_function = {}
    exec(f"def old{calls.removeprefix('async ')}: pass", old_function)
    old = list(inspect.signature(old_function["old"]).parameters.values())
    if calls.startswith("async ") != inspect.iscoroutinefunction(value):
        raise TypeError("it has changed between async and not")
    renamed = getattr(value.__init__ if inspect.isclass(value) else value, "old_keywords", {})
    new, named = inspect.signature(value), [p for p in old if p.kind not in VARIADIC]
    positional = [p.name for p in named if p.kind != p.KEYWORD_ONLY]
    keywords = {renamed.get(p.name, p.name): 0 for p in named if p.kind == p.KEYWORD_ONLY}
    bound = new.bind(*positional, **keywords).arguments
    for p in named:
        if p.kind == p.POSITIONAL_OR_KEYWORD and bound.get(renamed.get(p.name, p.name)) != p.name:
            raise TypeError(f"{p.name} has another name or place")
    required = [p for p in named if p.default is p.empty]
    new.bind(
        *(p.name for p in required if p.kind != p.KEYWORD_ONLY),
        **{renamed.get(p.name, p.name): 0 for p in required if p.kind == p.KEYWORD_ONLY},
    )
    if {p.kind for p in old if p.kind in VARIADIC} - {p.kind for p in new.parameters.values()}:
        raise TypeError("it no longer takes any number of arguments")


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(list(broken(json.loads(Path(sys.argv[1]).read_text()))), indent=1))
    else:
        print(json.dumps(public_names(), indent=0))
