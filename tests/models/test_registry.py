import json
import stat
from dataclasses import replace

import pytest

from slopweb.errors import SlopwebError
from slopweb.models.form import ModelForm
from slopweb.settings import Settings
from slopweb.store.people.accounts import OWNER
from slopweb.trajectory.redaction import MASK
from tests.support.provider import say, thought

KEY = "saved-key-51c0de"


@pytest.fixture
def settings(tmp_path):
    return Settings(home=tmp_path / "home")


@pytest.fixture
def form(provider):
    url = f" {provider.url}/chat/completions/"
    return ModelForm(preset="vllm", base_url=url, protocol="chat", key=f" {KEY}\n", model="one ")


async def endpoints(studio):
    return (await studio.models.catalog()).endpoints()


async def test_a_saved_model_builds_and_its_key_stays_in_one_private_file(
    project, provider, form, settings
):
    await project.studio.models.save(replace(form, effort="high", context_tokens="32,000"))
    provider.reply(thought(f"Is it {KEY}?"), say("Hi"))
    turn = await project.send()

    assert provider.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert (provider.requests[0]["model"], provider.requests[0]["reasoning_effort"]) == (
        "one",
        "high",
    )
    assert turn.parts[0].content == f"Is it {MASK}?"
    assert stat.S_IMODE(settings.saved_models.stat().st_mode) == 0o600


async def test_a_key_is_lent_at_its_address_and_never_moves_to_another(studio, form, settings):
    async def keys():
        return {endpoint.model: endpoint.key for endpoint in (await endpoints(studio)).values()}

    await studio.models.save(form)
    await studio.models.save(replace(form, key="", model="two"))
    await studio.models.save(replace(form, key="its-own", model="three"))
    assert await keys() == {"one": KEY, "two": KEY, "three": "its-own"}

    *_, one = await endpoints(studio)
    with pytest.raises(SlopwebError, match="Paste it again"):
        await studio.models.save(replace(form, id=one, key="", base_url="http://elsewhere.test"))
    await studio.models.save(replace(form, id=one, key="renewed"))
    assert await keys() == {"one": "renewed", "two": "renewed", "three": "its-own"}
    assert KEY not in settings.saved_models.read_text()


async def test_saving_twice_adds_one_model_and_the_default_can_be_moved(studio, form):
    for model in ("one", "two", "two"):
        await studio.models.save(replace(form, model=model))
    two, one = await endpoints(studio)
    await studio.models.make_default(one)
    assert list(await endpoints(studio)) == [one, two]


async def test_a_project_keeps_its_model_and_never_falls_to_another_unasked(
    project, provider, form
):
    studio = project.studio

    async def model_used():
        provider.reply(say("Hi"))
        return (await project.send()).calls[0].model

    await studio.models.save(form)
    assert await model_used() == "one"
    await studio.models.save(replace(form, model="two"))
    two, _ = await endpoints(studio)
    assert await model_used() == "one"
    await studio.prompts.switch_model(OWNER, project.id, two)
    assert await model_used() == "two"
    await studio.models.remove(two)
    with pytest.raises(SlopwebError, match="removed"):
        await project.send()


async def test_the_servers_models_are_listed_with_their_context_sizes(studio, provider, form):
    provider.models = [{"id": "b", "meta": {"n_ctx": 8192}}, {"id": "A", "max_model_len": 9}, {}]
    assert list((await studio.models.names(form)).items()) == [("A", 9), ("b", 8192)]
    assert provider.headers[0]["Authorization"] == f"Bearer {KEY}"


async def test_a_test_makes_a_call_saves_nothing_and_does_not_echo_the_key(studio, provider, form):
    provider.reply(say("Yes"))
    assert await studio.models.test(form) == f"one answers at {provider.url}."
    provider.reply()
    with pytest.raises(SlopwebError, match="reply is empty"):
        await studio.models.test(form)
    provider.refuse(401, f"Incorrect key: {KEY}")
    with pytest.raises(SlopwebError, match="Check the key in Settings") as caught:
        await studio.models.test(form)
    assert KEY not in str(caught.value)
    assert await endpoints(studio) == {}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"base_url": "localhost:8000"}, "must be an address"),
        ({"base_url": "http://ann:pw@gpu.test/v1"}, "key field"),
        ({"base_url": "http://gpu.test/v1?api-key=abc"}, "key field"),
        ({"model": " "}, "Name a model"),
        ({"preset": "openai", "key": ""}, "Paste your OpenAI key"),
        ({"key": "“quoted”"}, "no key has"),
        ({"context_tokens": "lots"}, "number of tokens"),
        ({"context_tokens": "2k"}, "2,000 tokens is too small"),
        ({"protocol": "smoke"}, "Choose a provider"),
    ],
)
async def test_a_bad_form_is_refused(studio, form, changes, message):
    with pytest.raises(SlopwebError, match=message):
        await studio.models.save(replace(form, **changes))


async def test_a_file_edited_by_hand_is_read_or_left_alone(studio, form, settings):
    await studio.models.save(form)
    path, before = settings.saved_models, await endpoints(studio)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert await endpoints(studio) == before

    path.write_text(broken := json.dumps({"models": [{"key": [KEY]}]}))
    with pytest.raises(SlopwebError, match=r"Cannot read .*models\.json: models") as caught:
        await studio.models.save(form)
    assert (path.read_text(), KEY in str(caught.value)) == (broken, False)


@pytest.mark.parametrize(
    ("typed", "tokens"),
    [("32.5k", 32_500), ("32.768", 32_768), ("128 K", 128_000), ("1.5M", 1_500_000), ("", None)],
)
def test_a_size_is_read_as_it_was_meant(form, typed, tokens):
    model = replace(form, context_tokens=typed, max_output_tokens=typed).checked()
    assert (model.context_tokens, model.max_output_tokens) == (tokens, tokens)
    assert Settings(context_tokens=typed).context_tokens == tokens


@pytest.mark.parametrize("typed", ["32000.5", "32,5k", "lots", "0"])
def test_a_size_that_could_be_misread_is_refused(form, typed):
    with pytest.raises(SlopwebError, match="is a number of tokens"):
        replace(form, context_tokens=typed).checked()


async def test_renaming_a_model_to_anothers_name_is_refused(studio, form):
    await studio.models.save(form)
    await studio.models.save(replace(form, model="two"))
    two, _ = before = await endpoints(studio)
    with pytest.raises(SlopwebError, match="one is already set up"):
        await studio.models.save(replace(form, id=two))
    assert await endpoints(studio) == before


async def test_the_output_limit_is_the_saved_one_unless_the_variable_is_set(studio, form):
    await studio.models.save(replace(form, max_output_tokens="8k"))
    catalog = await studio.models.catalog()
    assert catalog.endpoint().options()["max_tokens"] == 8000
    overridden = replace(catalog, settings=Settings(max_output_tokens="9k"))
    assert overridden.endpoint().options()["max_tokens"] == 9000
