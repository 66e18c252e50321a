"""The programs that the released docs gave their readers still run, and do what the docs say."""

import json
import sys

import redis

from tests.stack import eventually


def first_json(output):
    """curl ends no line, so this splits its reply from what was printed next."""
    reply, end = json.JSONDecoder().raw_decode(output)
    return reply, output[end:]


def test_the_readme(user):
    assert "Thursday" in user.run_shell(user.program("README.md", "factbus link"))
    assert "peanuts" in user.run_python(user.program("README.md", "import Client"))
    assert "2.0" in user.run_shell("factbus recall project.iat version")


def test_the_client_page(user):
    *context, pushed = user.run_python(user.program("docs/client.md", "import time")).splitlines()
    assert "Oslo" in "".join(context)
    assert pushed.startswith("project.iat last build: ")
    assert pushed.endswith(" None")
    user.run_python(user.program("docs/client.md", "import Cache"))


def test_the_api_page(user):
    published, rest = first_json(user.run_shell(user.program("docs/api.md", "curl")))
    assert [receipt["status"] for receipt in published["receipts"]] == ["stored"]
    context = json.loads(rest)
    assert "Oslo" in context["text"]
    assert [fact["value"] for fact in context["facts"]] == ["Oslo"]


def test_the_mcp_page(user):
    token, link, check = (user.program("docs/mcp.md", words) for words in ("token create", "link", "curl"))
    reply, context = first_json(user.run_shell(token + check))
    assert json.loads(reply["result"]["content"][0]["text"])["fact"]["value"] == "Lisbon"
    assert "Lisbon" in context
    user.run_shell(token + link)
    assert "Lisbon" in user.run_shell("factbus recall user city --channel slack --sender U024")


def test_the_streams_page(user):
    def cli_is_waiting():
        return any(one["cmd"] == "xread" and not one["lib-name"] for one in server.client_list())

    find, publish, follow = (user.program("docs/streams.md", words) for words in ("jq", "XADD", "XREAD"))
    with (
        redis.Redis.from_url(user.local["redis_url"]) as server,
        user.start("bash", "-ec", find + follow) as cli,
    ):
        try:
            eventually(cli_is_waiting)
            user.run_shell(find + publish)
            _stream, _id, *lines = cli.communicate(timeout=30)[0].splitlines()
        finally:
            cli.kill()
    entry = dict(zip(lines[::2], lines[1::2], strict=True))
    update = json.loads(entry["data"])
    assert (entry["space"], entry["scope"], update["kind"]) == ("default", "space", "fact")
    assert (update["fact"]["value"], update["fact"]["written_by"]) == ("Oslo", "irc-bridge")


def test_the_privacy_page(user):
    def homes():
        facts = json.loads(user.run_shell("factbus facts --scope space --json"))["facts"]
        return [fact["value"] for fact in facts]

    tokens = user.program("docs/privacy.md", "token revoke").replace("ID", '"$(factbus token create spare)"')
    assert "ada-assistant" in user.run_shell(tokens)
    user.run_shell('factbus say "I live in Oslo" --channel whatsapp --sender 1555')
    user.run_shell(user.program("docs/privacy.md", "factbus export"))
    assert "Oslo" in (user.folder / "person.jsonl").read_text()
    assert homes() == ["Oslo"]
    user.run_shell(user.program("docs/privacy.md", "factbus erase"))
    assert homes() == []


def test_the_local_page(user):
    # This one imports the server, so it runs in the server's environment.
    output = user.run(sys.executable, "-c", user.program("docs/local.md", "throwaway"))
    assert output.startswith("http://127.0.0.1:")


def test_the_examples(user):
    with user.start(user.python, "examples/agent.py", "terminal", "ada") as agent:
        try:
            assert agent.stdout.readline() == "knows: []\n"
            lines = "ada: I live in Oslo\nada: lol\nada: I live in Lima\n"
            said = user.run(user.python, "examples/adapter.py", input=lines)
            assert [line.split()[0] for line in said.splitlines()] == ["stored", "noise", "stored"]
            assert agent.stdout.readline() == "knows: ['I live in Oslo']\n"
            assert agent.stdout.readline() == "knows: ['I live in Lima']\n"
        finally:
            agent.kill()
