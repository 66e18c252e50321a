// Factbus for OpenClaw: captures what people and agents say, injects what is known, and registers the tools.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

import { identityProblems, isIncognito, locate } from "./places.js";
import { Service, Unavailable } from "./service.js";
import { registerTools } from "./tools.js";
import { groupFlags, running, senderKey, waiting, withGroupFlag } from "./turns.js";

const MOST_WAITING = 50;
const LONGEST_QUERY = 65_536;
const SILENCE = "NO_REPLY"; // what an agent answers when it chooses to say nothing
const CAPTURE_TIMEOUT_MS = 10_000;
const RETRY_SECONDS = [1, 2, 4, 8, 15, 30, 60, 60, 120];

export default {
  id: "factbus",
  name: "Factbus",
  description: "What a person tells one agent, every agent that may know it knows.",

  register(api) {
    if (api.pluginConfig?.enabled === false) return;
    const service = new Service(api.pluginConfig ?? {});
    const config = api.config ?? {};
    const warn = (text) => api.logger.warn(`factbus: ${text}`);
    const plugin = { service, config, warn };

    if (api.registrationMode !== "discovery") {
      for (const problem of [...accessProblems(config), ...service.problems(), ...identityProblems(config)]) {
        warn(problem);
      }
    }
    api.on("before_dispatch", (event, ctx) => onMessage(plugin, event, ctx));
    api.on("before_prompt_build", (event, ctx) => onTurn(plugin, event, ctx), { timeoutMs: service.timeoutMs + 1000 });
    api.on("agent_end", (event, ctx) => onEnd(plugin, event, ctx));
    registerTools(api, service, warn);
  },
};

async function onTurn(plugin, event, ctx) {
  const { service, config, warn } = plugin;
  const { agentId, runId, sessionKey, sessionId, senderId } = ctx;
  const turn = { ...locate(withGroupFlag(ctx), config), agentId, runId, sessionKey, sessionId, senderId };
  running.set(sessionKey, turn);
  const text = event.currentUserMessage ?? event.prompt ?? "";
  const { own, later } = takeWaiting(ctx, text);
  const captured = capture(plugin, turn, text, own?.at ?? new Date());
  for (const message of later) join(plugin, turn, message);
  if (!text.trim()) return undefined;

  const request = { query: text.slice(0, LONGEST_QUERY), session: sessionId, ...turn.place };
  const [context] = await Promise.all([
    service.post(agentId, "/v1/context", request).catch((error) => {
      warn(`run ${runId} goes on without context: ${error.message}`);
    }),
    // Waiting keeps a one-off `openclaw agent --local` alive until the message is accepted.
    Promise.race([captured, sleep(service.timeoutMs, undefined, { ref: false })]),
  ]);
  return context?.text ? { prependContext: context.text } : undefined;
}

async function onEnd(plugin, event, ctx) {
  const turn = running.get(ctx.sessionKey);
  if (!turn || turn.runId !== ctx.runId) return;
  running.delete(ctx.sessionKey);
  // Once another chat has joined the turn, the reply may hold that chat's words.
  if (event.success === false || turn.overheard) return;
  const captured = capture(plugin, turn, replyOf(event.messages ?? []), new Date(), "assistant");
  await Promise.race([captured, sleep(plugin.service.timeoutMs, undefined, { ref: false })]);
}

/** `messages` is the session's whole history. The reply is its last message, without reasoning and tool calls. */
function replyOf(messages) {
  const { role, content = [] } = messages.at(-1) ?? {};
  const parts = typeof content === "string" ? [{ type: "text", text: content }] : content;
  const text = parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
  return role === "assistant" && text.trim() !== SILENCE ? text : "";
}

function onMessage(plugin, event, ctx) {
  const { sessionKey, senderId, channelId: channel, conversationId: chatId } = ctx;
  const { isGroup, content: text = "" } = event;
  const message = { trigger: "user", sessionKey, channel, senderId, chatId, isGroup, text, at: new Date() };
  groupFlags.set(senderKey(message), isGroup);
  if (text.startsWith("/")) return;
  const turn = running.get(sessionKey);
  if (turn) join(plugin, turn, message);
  else waiting.set(sessionKey, [...(waiting.get(sessionKey) ?? []), message].slice(-MOST_WAITING));
}

/** The message that began this turn, and those that came while it was starting. */
function takeWaiting(ctx, text) {
  const messages = waiting.get(ctx.sessionKey) ?? [];
  waiting.delete(ctx.sessionKey);
  const theirs = messages.filter((message) => senderKey(message) === senderKey(ctx));
  const own = theirs.find((message) => message.text === text) ?? theirs[0];
  return { own, later: messages.slice(messages.indexOf(own) + 1) };
}

/** A message that arrives during a turn may be steered into it, and then never gets a turn of its own. */
function join(plugin, turn, message) {
  const speaker = locate(message, plugin.config);
  turn.owner &&= speaker.owner;
  turn.overheard ||= audience(speaker) !== audience(turn);
  // If it does get a turn, it is captured twice, and a repeat changes no fact.
  const { agentId, sessionKey, sessionId } = turn;
  void capture(plugin, { ...speaker, agentId, sessionKey, sessionId }, message.text, message.at);
}

/** Never throws. Retries through a short outage: the id and time make a repeat take effect once. */
async function capture({ service, warn }, turn, text, at, role = "user") {
  if (!turn.spoke || !turn.place || !text.trim() || isIncognito(turn.sessionKey)) return;
  const id = `${turn.runId ?? randomUUID()}${role === "user" ? "" : ":reply"}`;
  const message = { ...turn.place, id, role, text, session: turn.sessionId, at };
  for (const seconds of [...RETRY_SECONDS, undefined]) {
    try {
      await service.post(turn.agentId, "/v1/messages", message, CAPTURE_TIMEOUT_MS);
      return;
    } catch (error) {
      if (!seconds || !(error instanceof Unavailable)) return warn(`message ${id} was not captured: ${error.message}`);
      await sleep(seconds * 1000, undefined, { ref: false });
    }
  }
}

function audience({ place }) {
  return JSON.stringify(place?.group ? [place.channel, "group", place.group] : place);
}

function accessProblems(config) {
  const hooks = config.plugins?.entries?.factbus?.hooks ?? {};
  const fix = (name) => `nothing is captured or injected: set plugins.entries.factbus.hooks.${name} to true`;
  return [
    hooks.allowConversationAccess !== true && fix("allowConversationAccess"),
    hooks.allowPromptInjection === false && fix("allowPromptInjection"),
  ].filter(Boolean);
}
