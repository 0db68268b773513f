"""Small apps on the starter."""

from slopweb.preview import starter

HOME = "src/pages/Home.tsx"
APP = "src/App.tsx"


def page(body, before="", imports=""):
    """Its `before` is on line 4, and its body on line 5."""
    return (
        f'import {{ useEffect, useState }} from "react";\n{imports}\n'
        f"export default function Page() {{\n  {before}\n  return {body};\n}}\n"
    )


def routes(*more, router="BrowserRouter", imports=""):
    return (
        f'import {{ {router} as Router, Route, Routes }} from "react-router";\n'
        f'import Home from "@/pages/Home";\n{imports}\n'
        "export default () => <Router><Routes>"
        f'<Route path="/" element={{<Home />}} />{"".join(more)}</Routes></Router>;\n'
    )


def app(home=None, others=None):
    texts = {HOME: home or page("<h1>Hello</h1>"), **(others or {})}
    return {**starter.files(), **{path: text.encode() for path, text in texts.items()}}


TASKS = page(
    "<main><label>Task <input value={text} onChange={(e) => setText(e.target.value)} /></label>"
    "<button onClick={add}>Add task</button><p>{tasks.length} to do</p></main>",
    'const [text, setText] = useState(""); const [tasks, setTasks] = useState([]); '
    "const add = () => setTasks([...tasks, text]);",
)
ADD_A_TASK = [
    {"action": "fill", "target": "Task", "value": "Milk"},
    {"action": "click", "target": "Add task"},
    {"action": "expect", "value": "1 to do"},
]
