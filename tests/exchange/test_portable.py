from slopweb.exchange import portable
from slopweb.exchange.portable import Habits
from slopweb.preview import starter


def test_every_way_to_name_a_script_follows_its_new_ending():
    named = b'["./a.js", "~/a.js", "./a.js?raw", "./*.js", "./plain.js", "chart.js"]'
    app = {**starter.files(), "src/a.js": b"<a />", "src/plain.js": b"", "src/b.ts": named}
    ready = portable.for_vite(app, Habits(["src/a.js"], {"~/*": "/src/*"}))
    followed = b'["./a.jsx", "~/a.jsx", "./a.jsx?raw", "./*.{js,jsx}", "./plain.js", "chart.js"]'
    assert (ready["src/b.ts"], ready["src/a.jsx"], "src/a.js" in ready) == (
        followed,
        b"<a />",
        False,
    )


def test_an_app_that_vite_takes_as_it_is_gets_only_a_readme():
    ready = portable.with_readme(
        portable.for_vite(starter.files(), Habits([], {"@/*": "/src/*"})), "Tea"
    )
    assert ready.pop("README.md").startswith(b"# Tea\n")
    assert ready == starter.files()
