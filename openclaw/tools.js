// The tools, which act at the place of the turn that calls them.

import { readFileSync } from "node:fs";

import { NOBODY, isIncognito, locate } from "./places.js";
import { Unavailable } from "./service.js";
import { running, withGroupFlag } from "./turns.js";

const DEFINITIONS = JSON.parse(readFileSync(new URL("./tools.json", import.meta.url), "utf8"));
const PLACE_FIELDS = ["channel", "sender", "group"];

export function registerTools(api, service, warn) {
  for (const definition of DEFINITIONS) {
    const tool = definition.name.replace("factbus_", "");
    const changesFacts = "shared" in definition.parameters.properties;
    const create = (ctx) => ({
      ...definition,
      label: `Factbus ${tool}`,
      catalogMode: "direct-only",
      async execute(_callId, params) {
        const turn = turnOf(ctx, api.config ?? {});
        const fields = withoutNulls(params ?? {});
        const given = { ...fields.options, ...fields };
        checkTurn(tool, turn, given);
        if (changesFacts) checkWrite(turn, fields.shared || fields.options?.shared, ctx.sessionKey);
        if (tool === "remember" && !given.source) fields.source = service.source(ctx.agentId);
        try {
          const reply = await service.post(ctx.agentId, `/v1/tools/${tool}`, { ...fields, ...turn.place });
          return { content: [{ type: "text", text: JSON.stringify(reply) }], details: reply };
        } catch (error) {
          if (!(error instanceof Unavailable)) throw error;
          warn(`${definition.name} failed: ${error.message}`);
          throw new Error(`${error.message}${changesFacts || tool === "send" ? "; it may yet take effect" : ""}`);
        }
      },
    });
    api.registerTool(create, { name: definition.name });
  }
}

/** The running turn. With none, as in `/tools/invoke` or without hook access, the tool's own context. */
function turnOf(ctx, config) {
  const senderId = ctx.requesterSenderId;
  const turn = running.get(ctx.sessionKey);
  if (turn && turn.sessionId === ctx.sessionId && turn.senderId === senderId) {
    // Only tools are told when a local caller lacks the owner's rights.
    return turn.spoke && !senderId && ctx.senderIsOwner === false ? NOBODY : turn;
  }
  if (!senderId && !ctx.senderIsOwner) return NOBODY;
  const { sessionKey, messageChannel: channel, nativeChannelId: chatId } = ctx;
  return locate(withGroupFlag({ trigger: "user", sessionKey, channel, chatId, senderId }), config);
}

function checkTurn(tool, turn, given) {
  const named = PLACE_FIELDS.find((field) => field in given);
  if (named) throw new Error(`\`${named}\` is not an argument of the tool: the place comes from the chat`);
  if (turn.overheard) throw new Error("another chat has joined this turn, so memory is closed until the next");
  // An inbox is the agent's, whoever it talks to, and may hold what other chats said.
  if (tool === "inbox" && (!turn.owner || turn.place.group)) {
    throw new Error("the inbox can be read only in the owner's turn, outside groups");
  }
}

function checkWrite(turn, shared, sessionKey) {
  if (shared && !turn.owner) throw new Error("`shared` is refused: only the owner's turn can change what everyone sees");
  if (!turn.place) throw new Error("this turn belongs to no person, so it can read shared facts but change none");
  if (isIncognito(sessionKey)) throw new Error("an incognito chat changes no facts");
}

// Models write null for what they mean to leave out.
function withoutNulls(params) {
  return Object.fromEntries(Object.entries(params).filter(([field, value]) => value !== null || field === "value"));
}
