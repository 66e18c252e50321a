"""Plays hook calls that were recorded from the real gateway to the plugin, in Node."""

import json
import secrets
import subprocess
from pathlib import Path

HERE = Path(__file__).parent


class Turn:
    """A recorded turn, with a new run and session. `changes` replace fields wherever the recording has them."""

    def __init__(self, name, text, run=0, **changes):
        calls = json.loads((HERE / "recorded.json").read_bytes())[name]
        self.prompt = [call for call in calls if call["hook"] == "before_prompt_build"][run]
        key = self.prompt["ctx"]["sessionKey"]
        first = {call["hook"]: call for call in reversed(calls) if call["ctx"].get("sessionKey") == key}
        self.dispatch, self.end, self.tool = first.get("before_dispatch"), first["agent_end"], first["tool"]
        changes = {"runId": secrets.token_hex(8), "sessionId": secrets.token_hex(8)} | changes
        changes |= dict.fromkeys(["prompt", "content", "body"], text)
        for field, others in ALIASES.items():
            changes |= dict.fromkeys(others, changes[field]) if field in changes else {}
        for call in filter(None, [self.dispatch, self.prompt, self.end, self.tool]):
            for part in (call["event"], call["ctx"]):
                part.update({field: value for field, value in changes.items() if field in part})
        if self.dispatch and "channel" in changes:
            self.dispatch["ctx"]["channelId"] = changes["channel"]


ALIASES = {
    "senderId": ["requesterSenderId"],
    "channel": ["messageChannel"],
    "chatId": ["conversationId", "nativeChannelId"],
}


class Host:
    def __init__(self, node, copies, config, settings, env):
        fields = json.dumps({"config": config, "pluginConfig": settings})
        self._process = subprocess.Popen(
            [node, HERE / "host.mjs", fields, *copies],
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.tools = self.send({})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()

    def send(self, call):
        print(json.dumps(call), file=self._process.stdin, flush=True)
        reply = json.loads(self._process.stdout.readline())
        self.log = "\n".join(reply["log"])
        return reply["result"]

    def begin(self, turn):
        """Returns the injected text."""
        if turn.dispatch:
            self.send(turn.dispatch)
        return (self.send(turn.prompt) or {}).get("prependContext", "")

    def call(self, turn, tool, **params):
        return self.send({"tool": f"factbus_{tool}", "ctx": turn.tool["ctx"], "params": params})

    def play(self, turn):
        injected = self.begin(turn)
        self.send(turn.end)
        return injected
