import pytest

from slopweb.errors import SlopwebError
from slopweb.providers.catalog import Catalog
from slopweb.providers.saved import Saved, SavedModel
from slopweb.settings import load_settings

LOCAL = {"SLOPWEB_BASE_URL": "http://localhost:8080/v1", "SLOPWEB_MODEL": "m"}
MINE = SavedModel(
    preset="vllm", base_url="http://gpu.test/v1", protocol="chat", model="mine", key="saved-key"
)
SAVED = Saved(models=[MINE])


@pytest.fixture
def catalog(monkeypatch):
    def catalog(variables, saved=None):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return Catalog(load_settings(), saved or Saved())

    return catalog


def url(endpoint):
    return str(endpoint.url(endpoint.api.path))


@pytest.mark.parametrize(
    ("variable", "address"),
    [
        ("OPENAI_API_KEY", "api.openai.com/v1/responses"),
        ("ANTHROPIC_API_KEY", "api.anthropic.com/v1/messages"),
        ("DEEPSEEK_API_KEY", "api.deepseek.com/responses"),
        ("OPENROUTER_API_KEY", "openrouter.ai/api/v1/chat/completions"),
        ("GEMINI_API_KEY", "generativelanguage.googleapis.com/v1beta/openai/chat/completions"),
        ("GROQ_API_KEY", "api.groq.com/openai/v1/chat/completions"),
        ("MISTRAL_API_KEY", "api.mistral.ai/v1/chat/completions"),
    ],
)
def test_a_providers_key_alone_enables_it(catalog, variable, address):
    found = catalog({variable: "\u200b Bearer the-\n  key\u00a0\r\n"})
    endpoint = found.endpoint()
    assert (url(endpoint), endpoint.key) == (f"https://{address}", "the-key")
    assert (endpoint.places.key, found.secrets) == (variable, ("the-key",))
    assert "the-key" not in repr(endpoint)
    assert found.image_endpoint() is None


def test_no_key_is_ever_sent_to_another_server(catalog):
    found = catalog(
        {**LOCAL, "OPENAI_API_KEY": "k", "SLOPWEB_IMAGE_BASE_URL": "http://i.test"}, SAVED
    )
    assert (found.endpoint().key, found.image_endpoint().key) == ("", "")


@pytest.mark.parametrize(
    ("path", "protocol"),
    [
        ("/v1", "responses"),
        ("/v1/", "responses"),
        ("/v1/models", "responses"),
        ("/v1/responses/ ", "responses"),
        ("/v1/chat/completions", "chat"),
        ("/v1/messages", "anthropic"),
    ],
)
def test_a_base_url_is_one_address_however_it_ends(catalog, path, protocol):
    endpoint = catalog({**LOCAL, "SLOPWEB_BASE_URL": f"http://localhost:8080{path}"}).endpoint()
    assert (endpoint.address, endpoint.protocol) == ("http://localhost:8080/v1", protocol)


@pytest.mark.parametrize(
    ("variables", "address"),
    [
        ({"SLOPWEB_BASE_URL": "https://api.anthropic.com"}, "api.anthropic.com/v1/messages"),
        (
            {"DEEPSEEK_API_KEY": "k", "SLOPWEB_PROTOCOL": "Chat"},
            "api.deepseek.com/chat/completions",
        ),
        (
            {"OPENAI_API_KEY": "k", "DEEPSEEK_API_KEY": "k", "SLOPWEB_PROTOCOL": "anthropic"},
            "api.deepseek.com/anthropic/v1/messages",
        ),
    ],
)
def test_a_hosted_provider_is_known_by_its_server(catalog, variables, address):
    assert url(catalog(variables).endpoint()) == f"https://{address}"


def test_the_variables_win_over_what_was_saved_and_that_over_a_bare_key(catalog):
    assert catalog({"OPENAI_API_KEY": "k"}, SAVED).endpoint().model == "mine"
    renamed = catalog({"SLOPWEB_MODEL": "other"}, SAVED).endpoint()
    assert (renamed.address, renamed.model, renamed.key) == (MINE.base_url, "other", "saved-key")
    assert list(catalog(LOCAL, SAVED).endpoints()) == ["environment", MINE.id, "openai"]


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({"OPENAI_API_KEY": ""}, "No model is set up"),
        ({"SLOPWEB_BASE_URL": "http://localhost"}, "SLOPWEB_MODEL"),
        ({**LOCAL, "SLOPWEB_BASE_URL": "localhost:8080"}, "SLOPWEB_BASE_URL must be"),
        ({**LOCAL, "SLOPWEB_BASE_URL": "http://localhost:99999"}, "SLOPWEB_BASE_URL must be"),
        ({**LOCAL, "SLOPWEB_PROTOCOL": "smoke"}, "SLOPWEB_PROTOCOL"),
        ({"GROQ_API_KEY": "k", "SLOPWEB_PROTOCOL": "anthropic"}, "SLOPWEB_PROTOCOL"),
        ({**LOCAL, "SLOPWEB_API_KEY": "“quoted”"}, "SLOPWEB_API_KEY holds"),
        ({**LOCAL, "SLOPWEB_MAX_STEPS": "many"}, "SLOPWEB_MAX_STEPS"),
    ],
)
def test_a_bad_setting_is_named(catalog, variables, named):
    with pytest.raises(SlopwebError, match=named):
        catalog(variables).endpoint()
