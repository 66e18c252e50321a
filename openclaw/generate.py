"""Writes the plugin's tool definitions from `factbus.schemas`. Run it after changing a tool."""

import json
from pathlib import Path

from factbus.schemas import PREFIX, definitions
from factbus.tools import TOOLS

FOLDER = Path(__file__).parent


def generated() -> dict[Path, str]:
    # The plugin injects the context itself, so that is no tool here.
    tools = [
        {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
        for tool in definitions(None)
        if tool.name.removeprefix(PREFIX) in TOOLS
    ]
    manifest = json.loads((FOLDER / "openclaw.plugin.json").read_bytes())
    manifest["contracts"]["tools"] = [tool["name"] for tool in tools]
    files = {"tools.json": tools, "openclaw.plugin.json": manifest}
    return {FOLDER / name: json.dumps(content, indent=2) + "\n" for name, content in files.items()}


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text)
