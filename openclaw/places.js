// Whose turn it is, and where. Doubt always goes to the side that sees less.

const OWNER = { channel: "openclaw", sender: "owner" };
// The terminal, the Control UI and the HTTP API, which all need the gateway's own credentials.
const LOCAL_CHANNELS = [undefined, "webchat"];
// Sessions whose prompts come from another agent or from an outside service.
const DELEGATED = ["subagent", "acp", "hook"];

/** A turn that belongs to no one: it reads the fleet's facts, and changes none. */
export const NOBODY = { place: undefined, owner: false };

/**
 * `turn` has the fields of an agent hook's context, and `isGroup` from `before_dispatch` if that ran.
 * Returns the `place`, whether it is the `owner`'s turn, and whether a person `spoke`.
 */
export function locate(turn, config) {
  const origin = turn.inputProvenance?.kind;
  const session = parseKey(turn.sessionKey);
  if (turn.trigger === "heartbeat" || turn.trigger === "cron") {
    const astray = origin === "inter_session" || (turn.trigger === "heartbeat" && beatsElsewhere(turn, config));
    return astray ? NOBODY : asOwner(session, config);
  }
  if (turn.trigger !== "user" || (origin ?? "external_user") !== "external_user") return NOBODY;
  if (turn.senderId && turn.channel) return { ...asSender(turn, session, config), spoke: true };
  if (turn.senderId || !LOCAL_CHANNELS.includes(turn.channel) || turn.isGroup) return NOBODY;
  const local = asOwner(session, config);
  return { ...local, spoke: local.owner };
}

export function isIncognito(sessionKey) {
  return /:incognito-/i.test(sessionKey ?? "");
}

/** What is wrong with the host's configuration of identities. */
export function identityProblems(config) {
  const listed = list(config.commands?.ownerAllowFrom);
  const links = Object.values(config.session?.identityLinks ?? {}).flatMap(list);
  const bare = [...listed, ...links].filter((handle) => !isHandle(handle));
  return [
    !listed.some(isHandle) &&
      "no owner is configured, so your chats share no memory with the terminal, cron or each other: " +
        'set commands.ownerAllowFrom, such as ["telegram:123456789"]',
    bare.length > 0 &&
      `${bare.length} of commands.ownerAllowFrom and session.identityLinks are not CHANNEL:ID, and are ignored`,
    (config.session?.dmScope ?? "main") === "main" &&
      "all direct chats share one transcript, where one person's agent can repeat another's facts: " +
        'unless only you can write to it, set session.dmScope to "per-channel-peer"',
  ].filter(Boolean);
}

function asSender(turn, session, config) {
  const native = { channel: turn.channel, sender: String(turn.senderId) };
  const person = personOf(native, config);
  const owner = person === OWNER;
  if (isDirect(turn, session, config)) return { place: person, owner };
  // A group belongs to its channel, so everyone in it keeps that channel's handle.
  const chat = session.group ?? (turn.chatId === turn.channel ? undefined : turn.chatId);
  const group = chat ? groupId(turn.channel, chat) : turn.sessionKey;
  return group ? { place: { ...native, group }, owner } : NOBODY;
}

/** A turn with no sender is the owner's, but its answer goes to whoever is in its session. */
function asOwner(session, config) {
  if (DELEGATED.includes(session.name)) return NOBODY;
  if (session.group) {
    const { channel, group } = session;
    return { place: { channel, sender: "openclaw-owner", group: groupId(channel, group) }, owner: true };
  }
  if (session.peer && !isOwnersPeer(session, config)) return NOBODY;
  return { place: OWNER, owner: true };
}

function isDirect(turn, session, config) {
  if (turn.isGroup || session.group) return false;
  if (session.peer || String(turn.chatId) === String(turn.senderId)) return true;
  // OpenClaw's flag is false for a group without a title too, so it counts only where no group can be.
  const scopes = [config.session, ...(config.bindings ?? []).map((binding) => binding.session)];
  const onlyDirect =
    session.name === (config.session?.mainKey ?? "main") && !scopes.some((scope) => scope?.groupScope === "main");
  return turn.isGroup === false && (onlyDirect || turn.channel === "webchat");
}

/** Whether a heartbeat may be delivered to a chat that is not the owner's. */
function beatsElsewhere(turn, config) {
  const { defaults, entries = {}, list: listed = [] } = config.agents ?? {};
  const agent = entries[turn.agentId] ?? listed.find(({ id }) => id === turn.agentId);
  const { target = "owner", to = turn.chatId } = { ...defaults?.heartbeat, ...agent?.heartbeat };
  if (target === "owner" || target === "none") return false;
  return personOf({ channel: target === "last" ? turn.channel : target, sender: to }, config) !== OWNER;
}

function personOf(native, config) {
  const handle = `${native.channel}:${native.sender}`.toLowerCase();
  const links = Object.entries(config.session?.identityLinks ?? {});
  const [name, handles = [handle]] = links.find(([, linked]) => list(linked).includes(handle)) ?? [];
  if (includesOwner(handles, config)) return OWNER;
  // A name alone must not make anyone the owner.
  if (name === undefined || name.trim() === OWNER.sender) return native;
  return { channel: OWNER.channel, sender: name.trim() };
}

/** The peer in a session's key is the sender's id, or their name in `identityLinks`. */
function isOwnersPeer({ channel, peer }, config) {
  const links = Object.entries(config.session?.identityLinks ?? {});
  const linked = links.find(([name]) => name.toLowerCase() === peer)?.[1];
  return includesOwner(linked ?? [`${channel}:${peer}`], config);
}

function includesOwner(handles, config) {
  const owners = list(config.commands?.ownerAllowFrom).filter(isHandle);
  return list(handles).some((handle) => owners.includes(handle));
}

/** Reads `agent:ID:` and then `CHANNEL:group:ID`, `[CHANNEL:[ACCOUNT:]]direct:PEER`, or any other name. */
function parseKey(sessionKey) {
  const parts = (sessionKey ?? "").replace(/^agent:[^:]+:/, "").split(":");
  const at = parts.slice(0, 3).findIndex((part) => ["group", "channel", "direct", "dm"].includes(part));
  if (at < 0) return { name: parts[0] };
  const id = withoutThread(parts.slice(at + 1).join(":")) || sessionKey;
  return { channel: parts[0], [["direct", "dm"].includes(parts[at]) ? "peer" : "group"]: id };
}

function groupId(channel, chat) {
  const id = withoutThread(String(chat));
  // Session keys are in lower case, and Slack's own ids in upper.
  return channel === "slack" ? id.toUpperCase() : id;
}

function withoutThread(chat) {
  return chat.replace(/:(thread|topic):.*/s, "");
}

function isHandle(text) {
  return /^[^:*]+:[^*]+$/.test(text);
}

function list(handles) {
  return [handles ?? []].flat().map((handle) => String(handle).trim().toLowerCase());
}
