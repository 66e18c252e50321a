// Stands in for OpenClaw. Takes the API's fields and two copies of the plugin, then answers one call a line.

import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [fields, full, discovery] = process.argv.slice(2);
const log = [];

async function load(folder, registrationMode) {
  const copy = { hooks: {}, tools: {} };
  const { default: plugin } = await import(pathToFileURL(`${folder}/index.js`));
  plugin.register({
    ...JSON.parse(fields),
    registrationMode,
    logger: { warn: (line) => log.push(line) },
    on: (hook, handler) => (copy.hooks[hook] = handler),
    registerTool: (create, { name }) => (copy.tools[name] = create),
  });
  return copy;
}

// As in the real gateway, message hooks run in one copy, and agent hooks and tools in another.
const [messages, agent] = [await load(full, "full"), await load(discovery, "discovery")];

async function answer({ hook, event, ctx, tool, params }) {
  if (hook) return (hook === "before_dispatch" ? messages : agent).hooks[hook]?.(event, ctx);
  if (!tool) return Object.keys(agent.tools);
  try {
    return JSON.parse((await agent.tools[tool](ctx).execute("call", params)).content[0].text);
  } catch (error) {
    return { error: error.message };
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const result = await answer(JSON.parse(line));
  console.log(JSON.stringify({ result: result ?? null, log }));
}
