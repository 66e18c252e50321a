// Appends the hook calls and tool contexts that OpenClaw gives a plugin to the file $RECORDING.

import { appendFileSync } from "node:fs";

// These are bulky, or name this machine's folders.
const LEFT_OUT = /^(messages|config|runtimeConfig|fsPolicy|browser|trace|.*Dir)$/;

function record(hook, event, ctx) {
  const line = JSON.stringify({ hook, event, ctx }, (key, value) => (LEFT_OUT.test(key) ? undefined : value));
  appendFileSync(process.env.RECORDING, `${line}\n`);
}

export default {
  id: "recorder",
  name: "Recorder",
  register(api) {
    for (const hook of ["before_dispatch", "before_prompt_build", "agent_end"]) {
      api.on(hook, (event, ctx) => record(hook, event, ctx));
    }
    api.registerTool((ctx) => record("tool", {}, ctx), { name: "recorder_tool" });
  },
};
