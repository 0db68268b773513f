import pytest

from slopweb.errors import SlopwebError
from slopweb.providers.presets import configured_endpoint
from slopweb.settings import load_settings

LOCAL = {"SLOPWEB_BASE_URL": "http://localhost:8080/v1", "SLOPWEB_MODEL": "m"}


@pytest.fixture
def configure(monkeypatch):
    def configure(variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return configured_endpoint(load_settings())

    return configure


@pytest.mark.parametrize(
    ("variable", "url"),
    [
        ("OPENAI_API_KEY", "https://api.openai.com/v1/responses"),
        ("DEEPSEEK_API_KEY", "https://api.deepseek.com/responses"),
    ],
)
def test_a_providers_key_alone_enables_it(configure, variable, url):
    endpoint = configure({variable: " the-key\r\n"})
    assert (endpoint.url("/responses"), endpoint.key) == (url, "the-key")
    assert "the-key" not in repr(endpoint)


def test_a_providers_key_is_never_sent_to_another_server(configure):
    assert configure({**LOCAL, "OPENAI_API_KEY": "the-key"}).key == ""


@pytest.mark.parametrize("path", ["/v1", "/v1/", "/v1/responses", "/v1/responses/ "])
def test_a_base_url_is_one_origin_however_it_ends(configure, path):
    endpoint = configure({**LOCAL, "SLOPWEB_BASE_URL": f"http://localhost:8080{path}"})
    assert endpoint.origin.endpoint == "http://localhost:8080/v1"


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({"OPENAI_API_KEY": ""}, "No model is set up"),
        ({"SLOPWEB_BASE_URL": "http://localhost"}, "SLOPWEB_MODEL"),
        ({**LOCAL, "SLOPWEB_BASE_URL": "localhost:8080"}, "SLOPWEB_BASE_URL must be"),
        ({**LOCAL, "SLOPWEB_BASE_URL": "http://localhost:99999"}, "SLOPWEB_BASE_URL must be"),
        ({**LOCAL, "SLOPWEB_PROTOCOL": "smoke"}, "SLOPWEB_PROTOCOL"),
        ({**LOCAL, "SLOPWEB_API_KEY": "“quoted”"}, "SLOPWEB_API_KEY holds"),
        ({**LOCAL, "SLOPWEB_MAX_STEPS": "many"}, "SLOPWEB_MAX_STEPS"),
    ],
)
def test_a_bad_setting_is_named(configure, variables, named):
    with pytest.raises(SlopwebError, match=named):
        configure(variables)
