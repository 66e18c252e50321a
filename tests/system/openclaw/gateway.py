"""The real OpenClaw gateway, with the plugin installed as docs/openclaw.md says."""

import json
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx

from cli.local.child import Child, free_port
from tests.stack import eventually
from tests.system.openclaw.programs import PLUGIN, openclaw, path_with_node

OWNER, STRANGER, LINKED, GROUP = 111, 222, 333, -1001
PATIENCE = 180
IDENTITIES = {
    "commands": {"ownerAllowFrom": [f"telegram:{OWNER}"]},
    "session": {
        "dmScope": "per-channel-peer",
        "identityLinks": {"alice": [f"telegram:{LINKED}", "slack:U1"]},
    },
}


class Gateway:
    def __init__(self, state, model, telegram, **env):
        self.state, self.model, self.telegram, self.port = state, model, telegram, free_port()
        self.recording, self.output = state / "recording.jsonl", state / "output.log"
        self.recording.touch()
        quiet = ("DISABLE_BONJOUR", "NO_AUTO_UPDATE", "OFFLINE", "NO_RESPAWN")
        self.env = {f"OPENCLAW_{name}": "1" for name in quiet}
        self.env |= {"PATH": path_with_node(), "HOME": state, "OPENCLAW_STATE_DIR": state}
        self.env["RECORDING"] = self.recording
        self.http = httpx.Client(
            base_url=f"http://127.0.0.1:{self.port}", headers={"Authorization": "Bearer t"}, timeout=PATIENCE
        )
        self.turns = {}
        (state / ".env").write_text("".join(f"{name}={value}\n" for name, value in env.items()))
        (state / "openclaw.json").write_text(json.dumps(self._config()))

    def command(self, *arguments):
        done = subprocess.run(
            [openclaw(), *arguments], env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr

    def install(self, settings):
        self.command("plugins", "install", "--link", PLUGIN, "--force", "--accept-capabilities")
        entry = {"enabled": True, "hooks": {"allowConversationAccess": True}, "config": settings}
        self.command("config", "set", "plugins.entries.factbus", json.dumps(entry))

    def __enter__(self):
        with self.output.open("wb") as output:
            self._child = Child(
                [openclaw(), "gateway", "run"], self.state / "pid", env=self.env, stdout=output, stderr=output
            )
        eventually(self._is_ready, PATIENCE)
        return self

    def __exit__(self, *_):
        self._child.stop()
        self.http.close()

    def turn(self, begin, call=None, cue="", name=None, runs=1):
        """Begins a turn, and returns all that the model was sent in it. `name` keeps its hook calls."""
        requests, start = len(self.model.requests), len(self.calls())
        self.model.call, self.model.cue = call, cue
        begin()
        eventually(lambda: sum(one["hook"] == "agent_end" for one in self.calls()[start:]) >= runs, PATIENCE)
        if name:
            self.turns[name] = self.calls()[start:]
            (self.state / "recorded.json").write_text(json.dumps(self.turns, indent=1) + "\n")
        return self.model.requests[requests:]

    def local(self, session, text, **options):
        headers = {"x-openclaw-session-key": session}
        body = {"model": f"openclaw/{session.split(':')[1]}", "messages": [{"role": "user", "content": text}]}
        return self.turn(
            lambda: self.http.post("/v1/chat/completions", json=body, headers=headers).raise_for_status(),
            **options,
        )

    def chat(self, sender, text, group=None, **options):
        return self.turn(lambda: self.telegram.write(sender, text, group), **options)

    def calls(self):
        return [json.loads(line) for line in self.recording.read_text().split("\n")[:-1]]

    def _is_ready(self):
        assert self._child.running, self.output.read_text()
        with suppress(httpx.TransportError):
            return self.http.get("/readyz").is_success

    def _config(self):
        model = {"id": "m", "name": "m", "contextWindow": 200_000, "maxTokens": 1000}
        provider = {"baseUrl": f"{self.model.url}/v1", "apiKey": "x", "api": "openai-completions"}
        return IDENTITIES | {
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "discovery": {"mdns": {"mode": "off"}},
            "tools": {"sessions": {"visibility": "agent"}},
            "browser": {"enabled": False},
            "logging": {"file": str(self.state / "gateway.log")},
            "gateway": {
                "mode": "local",
                "bind": "loopback",
                "port": self.port,
                "auth": {"mode": "token", "token": "t"},
                "controlUi": {"enabled": False},
                "http": {"endpoints": {"chatCompletions": {"enabled": True}}},
            },
            "models": {
                "mode": "replace",
                "catalogRefresh": {"enabled": False},
                "providers": {"mock": provider | {"models": [model]}},
            },
            "agents": {
                "defaults": {
                    "model": {"primary": "mock/m"},
                    "skipBootstrap": True,
                    "heartbeat": {"every": "24h"},
                },
                "entries": {"main": {"default": True}, "scout": {}},
            },
            "channels": {
                "telegram": {
                    "enabled": True,
                    "botToken": "999:test",
                    "apiRoot": self.telegram.url,
                    "dmPolicy": "allowlist",
                    "allowFrom": [str(OWNER), str(STRANGER), str(LINKED)],
                    "groupPolicy": "open",
                    "groups": {"*": {"requireMention": False}},
                }
            },
            "plugins": {
                "allow": ["recorder", "telegram"],
                "load": {"paths": [str(Path(__file__).with_name("recorder"))]},
                "slots": {"memory": "none"},
                "entries": {"recorder": {"enabled": True, "hooks": {"allowConversationAccess": True}}},
            },
        }
