// What one hook must tell another. OpenClaw loads the plugin several times, so it lives on globalThis.

const MOST = 5000;

/** A map that drops its oldest entries. */
class Recent extends Map {
  set(key, value) {
    this.delete(key);
    if (this.size >= MOST) this.delete(this.keys().next().value);
    return super.set(key, value);
  }
}

/**
 * For each session: the turn that is `running`, the messages that are `waiting` for one to begin,
 * and in `groupFlags`, the `isGroup` of each sender's last message.
 */
export const { running, waiting, groupFlags } = (globalThis[Symbol.for("factbus.turns")] ??= {
  running: new Recent(),
  waiting: new Recent(),
  groupFlags: new Recent(),
});

export function senderKey({ sessionKey, channel, senderId }) {
  return JSON.stringify([sessionKey, channel, String(senderId ?? "")]);
}

export function withGroupFlag(turn) {
  return { ...turn, isGroup: groupFlags.get(senderKey(turn)) };
}
