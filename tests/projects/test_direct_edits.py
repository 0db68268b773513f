import difflib

import pytest

from slopweb.errors import SlopwebError
from slopweb.preview import starter
from slopweb.preview.bundle import Bundle
from slopweb.preview.direct_edits import ElementChange, Pick, Place, ThemeChange
from slopweb.store.apps import files, projects
from slopweb.store.people.accounts import OWNER
from tests.support.provider import picture, say
from tests.support.turns import Project

HOME = "src/pages/Home.tsx"
PAGE = """import { Star, Sun } from "lucide-react";
import logo from "/favicon.svg";
import { cn } from "@/lib/utils";

const Note = ({ title }) => <aside>{title}</aside>;

export default function Home({ teas = [], open, tone }) {
  return (
    <main>
      %s
      <Sun />
    </main>
  );
}
"""


class App(Project):
    async def create(self, app):
        self.first = app
        self.id = (await self.studio.db.write(projects.create, OWNER, "Shop", app)).id
        return self

    async def with_page(self, jsx, saved=str.encode):
        return await self.create({**starter.files(), HOME: saved(PAGE % jsx)})

    def pick(self, *tags, **seen):
        """Picks the first element that begins so. Any others are the components around it."""
        content = self.first[HOME]
        places, text = [], content.decode("utf-8-sig")
        for tag in tags:
            lines = text[: text.index(f"<{tag}")].split("\n")
            at = {"line": len(lines), "column": len(lines[-1].encode("utf-16-le")) // 2 + 1}
            places.append(Place(file=HOME, blob=files.blob_hash(content), **at))
        return Pick(places=places, tag=tags[0], **seen)

    async def about(self, *tags, **seen):
        return await self.studio.direct_edits.element(OWNER, self.id, self.pick(*tags, **seen))

    async def change(self, pick, **change):
        await self.studio.direct_edits.change_element(OWNER, self.id, pick, ElementChange(**change))

    async def difference(self):
        """Returns the lines that were taken out or put in. What is left must build."""
        now = await self.files()
        assert isinstance(await self.studio.bundler.build(now), Bundle)
        pairs = [
            (self.first[path], now[path]) for path in self.first if self.first[path] != now[path]
        ]
        lines = [difflib.ndiff(*(side.decode().splitlines() for side in pair)) for pair in pairs]
        return [f"{line[0]}{line[2:].strip()}" for one in lines for line in one if line[0] in "+-"]


@pytest.fixture
def app(studio):
    return App(studio)


@pytest.mark.parametrize(
    ("jsx", "shown", "typed", "result"),
    [
        ("<h1>Tea</h1>", "Tea", "Tea & cake", "<h1>Tea & cake</h1>"),
        ("<h1>Tea</h1>", "Tea", "Tea {& <cake>}", '<h1>{"Tea {& <cake>}"}</h1>'),
        ("<h1>A &amp; B</h1>", "A & B", "&amp;", '<h1>{"&amp;"}</h1>'),
        ("<h1>{'a \"b\"'}</h1>", 'a "b"', "plain", "<h1>plain</h1>"),
        ("<h1>Tea</h1>", "Tea", ' "$&\\\n', '<h1>{" \\"$&\\\\\\n"}</h1>'),
        ("<h1><Star /> Tea </h1>", "Tea", "Thé", "<h1><Star /> Thé </h1>"),
        ("<b>😀é</b><h1>Tea</h1>", "Tea", "🍵", "<b>😀é</b><h1>🍵</h1>"),
        (
            '<h1 placeholder="Name" />',
            "Name",
            'Your "name"',
            '<h1 placeholder={"Your \\"name\\""} />',
        ),
        ("<h1 asChild><a>Tea</a></h1>", "Tea", "Go", "<h1 asChild><a>Go</a></h1>"),
    ],
)
async def test_typed_text_stays_text(app, jsx, shown, typed, result):
    await app.with_page(jsx)
    assert (await app.about("h1"))["texts"] == [shown]
    await app.change(app.pick("h1"), kind="text", value=typed)
    assert await app.difference() == [f"-{jsx}", f"+{result}"]
    app.first = await app.files()
    assert (await app.about("h1"))["texts"] == [typed]


async def test_a_text_that_a_component_is_given_changes_where_it_is_given(app):
    await app.with_page('<Note title="Open" />')
    pick = app.pick("aside", "Note", text="Open")
    await app.change(pick, kind="text", value="Closed")
    assert await app.difference() == ['-<Note title="Open" />', '+<Note title="Closed" />']


async def test_a_file_keeps_its_byte_order_mark_and_line_ends(app):
    def saved(text):
        return text.replace("\n", "\r\n").encode("utf-8-sig")

    await app.with_page("<h1>\n        Two\n        lines\n      </h1>", saved)
    assert (await app.about("h1"))["texts"] == ["Two lines"]
    await app.change(app.pick("h1"), kind="text", value="One")
    assert (await app.files())[HOME] == saved(PAGE % "<h1>\n        One\n      </h1>")


async def test_data_and_lists_are_named_and_left_alone(app):
    await app.with_page("{teas.map((tea) => <li>{tea.name}<img src={tea.photo} /></li>)}")
    about = await app.about("li", text="Assam", copies=12)
    assert (about["texts"], about["canDelete"]) == ([], False)
    assert "text comes from data" in about["notes"][0]
    assert "one of 12 from a list" in about["notes"][1]
    for tag, kind in [("li", "text"), ("li", "delete"), ("img", "picture")]:
        with pytest.raises(SlopwebError, match=r"from data|cannot be deleted"):
            await app.change(app.pick(tag), kind=kind, value="x")
    assert len(await app.versions()) == 1


@pytest.mark.parametrize(
    ("before", "key", "value", "after"),
    [
        ('"text-lg text-primary p-2"', "size", "text-2xl", '"text-2xl text-primary p-2"'),
        (
            '"text-lg text-[#123] text-left"',
            "color",
            "text-accent",
            '"text-lg text-accent text-left"',
        ),
        ('"text-sm md:text-lg 2xl:text-xl"', "size", "text-xs", '"text-sm md:text-xs 2xl:text-xl"'),
        (
            '"font-serif hover:font-bold"',
            "weight",
            "font-bold",
            '"font-serif hover:font-bold font-bold"',
        ),
        ('"rounded p-2"', "radius", "", '"p-2"'),
        ('"p-2 px-1"', "paddingX", "px-4", '"p-2 px-4"'),
        ('{cn("mt-1", open && "flex")}', "marginTop", "mt-4", '{cn("mt-4", open && "flex")}'),
        ("{cn(tone)}", "align", "text-center", '{cn("text-center", tone)}'),
        ("{`mb-1 bg-${tone}`}", "marginBottom", "mb-2", "{`mb-2 bg-${tone}`}"),
        ("{`${tone}`}", "marginBottom", "mb-2", "{`mb-2 ${tone}`}"),
        (None, "background", "bg-primary", '"bg-primary"'),
        ('"bg-primary"', "background", "", None),
    ],
)
async def test_a_style_takes_the_place_of_the_class_in_effect(app, before, key, value, after):
    old, new = (
        f"<h1{f' className={classes}' * bool(classes)}>A</h1>" for classes in (before, after)
    )
    await app.with_page(old)
    await app.change(app.pick("h1", width=900), kind="style", key=key, value=value)
    assert await app.difference() == [f"-{old}", f"+{new}"]


async def test_only_the_themes_values_can_be_set(app):
    await app.with_page('<h1 className="text-primary">A</h1><p className={tone} />')
    [color] = [style for style in (await app.about("h1"))["styles"] if style["key"] == "color"]
    assert color["value"] == "text-primary"
    assert "muted-foreground" in [choice["label"] for choice in color["choices"]]
    with pytest.raises(SlopwebError, match="not one of the theme's"):
        await app.change(app.pick("h1"), kind="style", key="color", value='" onClick={evil} a="')
    assert "classes are computed" in (await app.about("p"))["notes"][0]


@pytest.mark.parametrize(
    ("jsx", "tags", "left"),
    [
        ("<h1><Star /></h1>", ["h1"], ['+import { Sun } from "lucide-react";']),
        ("{open && tone && <h1 />}", ["h1"], []),
        ("{open ? <h1 /> : <p />}", ["h1"], ["+{open ? null : <p />}"]),
        ("{(() => <h1 />)()}", ["h1", "Sun"], ["+{(() => null)()}"]),
        ('<a href="/"><h1 /></a>', ["h1"], []),
        ("<p asChild><h1 /></p>", ["h1"], []),
        ('<Note title="A" />', ["aside", "Note"], []),
    ],
)
async def test_deleting_leaves_tidy_code(app, jsx, tags, left):
    await app.with_page(jsx)
    await app.change(app.pick(*tags), kind="delete")
    difference = await app.difference()
    assert f"-{jsx}" in difference
    assert [line for line in difference if line[0] == "+"] == left


async def test_a_picture_is_replaced_in_one_version(app):
    await app.with_page('<img src={logo} alt="Us" />')
    replace = app.studio.direct_edits.replace_picture
    with pytest.raises(SlopwebError, match=r"notes\.png"):
        await replace(OWNER, app.id, app.pick("img"), "notes.png", b"text")
    await replace(OWNER, app.id, app.pick("img"), "../Our Team.PNG", picture())
    assert await app.difference() == [
        '-import logo from "/favicon.svg";',
        '-<img src={logo} alt="Us" />',
        '+<img src="/images/our-team.png" alt="Us" />',
    ]
    assert "public/images/our-team.png" in await app.files()
    assert len(await app.versions()) == 2


async def test_a_change_is_a_version_that_the_model_hears_of_and_undo_takes_back(app, provider):
    await app.with_page("<h1>Tea</h1>")
    provider.reply(say("Hello."))
    await app.send()
    await app.change(pick := app.pick("h1", text="Tea"), kind="text", value="Cake")
    with pytest.raises(SlopwebError, match="has changed since the preview was built"):
        await app.change(pick, kind="delete")
    provider.reply(say("Seen."))
    await app.send()
    assert "Changed “Tea” to “Cake”" in str(provider.requests[-1])
    await app.studio.editor.undo(OWNER, app.id, 1)
    assert await app.difference() == []


@pytest.mark.parametrize(
    ("change", "added"),
    [
        (("color", "dark --primary", "#ff0000"), ["+--primary: oklch(0.628 0.2577 29.23);"]),
        (("radius", "light --radius", "0rem"), ["+--radius: 0rem;"]),
        (("font", "Text", "Georgia"), ["+--font-sans: Georgia, serif;"]),
        (
            ("font", "Headings", "Fraunces Variable"),
            [
                "+",
                "+h1, h2, h3 {",
                '+font-family: "Fraunces Variable", system-ui, sans-serif;',
                "+}",
            ],
        ),
    ],
)
async def test_the_theme_changes_in_its_own_notation(app, change, added):
    await app.create(starter.files())
    kind, key, value = change
    edits = app.studio.direct_edits
    await edits.change_theme(OWNER, app.id, ThemeChange(kind=kind, key=key, value=value))
    assert [line for line in await app.difference() if line[0] == "+"] == added
    assert repr(value) in repr(await edits.theme(OWNER, app.id))
    with pytest.raises(SlopwebError, match="no such value"):
        await edits.change_theme(OWNER, app.id, ThemeChange(kind=kind, key=key, value="a;}b{"))


async def test_a_tailwind_3_theme_is_read_from_its_config_and_its_bare_colours(app):
    config = 'export default {theme: {extend: {colors: {sea: {DEFAULT: "red", deep: "blue"}}}}}'
    tailwind3 = starter.files()["package.json"].replace(b'"tailwindcss": "4', b'"tailwindcss": "3')
    await app.create(
        {
            **{path: data for path, data in starter.files().items() if not path.endswith(".css")},
            "package.json": tailwind3,
            "tailwind.config.ts": config.encode(),
            "src/index.css": b"@tailwind base;\n@layer base {\n:root {\n--sea: 0 0% 100%;\n}\n}",
            HOME: (PAGE % "<h1 />").encode(),
        }
    )
    colors = (await app.about("h1"))["styles"][0]["choices"]
    assert [choice["label"] for choice in colors] == ["sea", "sea-deep", "white", "black"]
    change = ThemeChange(kind="color", key="light --sea", value="#0000ff")
    await app.studio.direct_edits.change_theme(OWNER, app.id, change)
    assert await app.difference() == ["---sea: 0 0% 100%;", "+--sea: 240 100% 50%;"]
