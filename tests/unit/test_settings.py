from pathlib import Path

import pytest

from factbus.errors import FactbusError, Invalid
from runtime.settings import OPENROUTER, Settings, read_options, read_settings, variable

VARIABLES = [*map(variable, Settings.__struct_fields__), "OPENROUTER_API_KEY"]


@pytest.fixture
def given(monkeypatch, tmp_path):
    """Sets these variables, and none of the others."""

    def set_only(**variables):
        for name in VARIABLES:
            monkeypatch.delenv(name, raising=False)
        for name, value in (variables | {"FACTBUS_HOME": str(tmp_path)}).items():
            monkeypatch.setenv(name, value)

    return set_only


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[2] / "docs/operations.md").read_text()
    assert [name for name in VARIABLES if f"`{name}`" not in manual] == []


def test_variables_are_read_by_their_type_and_a_blank_one_is_unset(given):
    given(PORT="0", FACTBUS_LEASE="0.5", FACTBUS_MODEL=" small\n", OPENAI_API_KEY="k", FACTBUS_EMBEDDER=" ")
    assert read_options() == Settings(port=0, lease=0.5, model="small", model_key="k")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("PORT", "65536"),
        ("FACTBUS_MAX_BACKLOG", "1.5"),
        *(("FACTBUS_LEASE", text) for text in ("soon", "0", "-1", "nan", "inf")),
    ],
)
def test_a_bad_number_is_refused_by_name(given, name, text):
    given(**{name: text})
    with pytest.raises(Invalid, match=f"{name} must be .* not '{text}'"):
        read_options()


@pytest.mark.parametrize(
    ("others", "url", "key"),
    [
        ({}, OPENROUTER, "router"),
        ({"OPENAI_API_KEY": "own"}, None, "own"),
        ({"OPENAI_BASE_URL": "http://model.test"}, "http://model.test", None),
    ],
)
def test_the_openrouter_key_goes_to_no_other_endpoint(given, others, url, key):
    given(OPENROUTER_API_KEY="router", **others)
    assert read_options() == Settings(model_url=url, model_key=key)


def test_both_servers_must_be_named_when_none_runs_locally(given):
    given(DATABASE_URL="postgresql://d", REDIS_URL="redis://r")
    assert read_settings() == Settings(database_url="postgresql://d", redis_url="redis://r")
    given(REDIS_URL="redis://r")
    with pytest.raises(Invalid, match="set both"):
        read_settings()
    given()
    with pytest.raises(FactbusError, match="DATABASE_URL and REDIS_URL"):
        read_settings()
