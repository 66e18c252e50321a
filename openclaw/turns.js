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

/** `running` has each session's current turn; `groupFlags`, the `isGroup` of a sender's last message there. */
export const { running, groupFlags } = (globalThis[Symbol.for("factbus.turns")] ??= {
  running: new Recent(),
  groupFlags: new Recent(),
});

export function senderKey({ sessionKey, channel, senderId }) {
  return JSON.stringify([sessionKey, channel, String(senderId ?? "")]);
}

export function withGroupFlag(turn) {
  return { ...turn, isGroup: groupFlags.get(senderKey(turn)) };
}
