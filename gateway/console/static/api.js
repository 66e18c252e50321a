// Calls to the gateway. Paths are relative, so the console also works under a proxy's prefix.

const TOKEN = "factbus-token";
const REFUSAL = "factbus-refusal";

export const token = () => sessionStorage.getItem(TOKEN);

export const keepToken = (text) => sessionStorage.setItem(TOKEN, text.trim());

/** Reloading leaves nothing of the space in the page. */
export function signOut(reason = "") {
  sessionStorage.removeItem(TOKEN);
  sessionStorage.setItem(REFUSAL, reason);
  location.reload();
}

export function takeRefusal() {
  const reason = sessionStorage.getItem(REFUSAL);
  sessionStorage.removeItem(REFUSAL);
  return reason;
}

/** JSON.parse would round a long id, and a correction would then save the rounded one. */
export const parse = (text) =>
  JSON.parse(text, (_, value, { source } = {}) =>
    source && Math.abs(value) > Number.MAX_SAFE_INTEGER && typeof value === "number"
      ? JSON.rawJSON(source)
      : value,
  );

export async function request(method, path, { query = {}, body, signal } = {}) {
  const given = new URLSearchParams(
    Object.entries(query).filter(([, value]) => value != null && value !== ""),
  );
  const response = await fetch(`v1/${path}${given.size ? "?" : ""}${given}`, {
    method,
    signal,
    cache: "no-store",
    headers: { Authorization: `Bearer ${token()}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
  }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The gateway does not answer.");
  });
  if (response.ok) return response;
  const reply = await response.json().catch(() => null);
  const cause = reply?.error?.message ?? `the gateway answered ${response.status}`;
  const message = `${cause[0].toUpperCase()}${cause.slice(1)}.`;
  if ([401, 403].includes(response.status)) signOut(message);
  throw new Error(message);
}

export const call = async (...given) => parse(await (await request(...given)).text());

export const get = (path, query, signal) => call("GET", path, { query, signal });

export const post = (path, body, query) => call("POST", path, { body, query });
