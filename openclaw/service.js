// The plugin's settings, and HTTP to Factbus.

const DEFAULT_URL = "http://127.0.0.1:8700";
const DEFAULT_TIMEOUT_MS = 900;
const PLACEHOLDER = /\$\{(\w+)\}/g;

/** A failure that the same request may not meet later. */
export class Unavailable extends Error {}

export class Service {
  constructor(settings) {
    this.settings = settings;
    this.timeoutMs = settings.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  }

  /** What is wrong with the settings. */
  problems() {
    const { token, tokens = {} } = this.settings;
    const agents = Object.keys(tokens);
    if (token !== undefined || agents.length === 0) agents.push(undefined);
    const checks = [() => this.url(), ...agents.map((agent) => () => this.token(agent))];
    return checks.flatMap((check) => {
      try {
        check();
        return [];
      } catch (error) {
        return [error.message];
      }
    });
  }

  url() {
    const url = expand(this.settings.url ?? DEFAULT_URL, "url").replace(/\/+$/, "");
    if (!/^https?:\/\/[^@\s]+$/.test(url)) throw new Error("`url` must look like http://HOST:PORT");
    return url;
  }

  /** An agent that is listed never falls back to `token`: it would write under another's name. */
  token(agent) {
    const own = entry(this.settings.tokens, agent);
    const setting = own === undefined ? "token" : `tokens.${agent}`;
    const token = expand(own ?? this.settings.token ?? "", setting);
    if (!/^[!-~]+$/.test(token)) throw new Error(`set \`${setting}\` to a token from \`factbus token create\``);
    return token;
  }

  source(agent) {
    const name = entry(this.settings.agentNames, agent);
    return name && expand(name, `agentNames.${agent}`);
  }

  async post(agent, path, body, timeoutMs = this.timeoutMs) {
    const url = this.url();
    const request = {
      method: "POST",
      headers: { authorization: `Bearer ${this.token(agent)}`, "content-type": "application/json" },
      body: JSON.stringify(body),
      redirect: "error",
      signal: AbortSignal.timeout(timeoutMs),
    };
    let response, text;
    try {
      response = await fetch(url + path, request);
      text = await response.text();
    } catch (error) {
      const why = request.signal.aborted ? `within ${timeoutMs} ms` : `(${error.cause?.code ?? error.message})`;
      throw new Unavailable(`no answer from ${url} ${why}`);
    }
    const reply = parse(text);
    if (response.ok && reply) return reply;
    const Failure = response.status === 429 || response.status >= 500 ? Unavailable : Error;
    const { code, message } = reply?.error ?? {};
    throw new Failure(code ? `${code}: ${message}` : `${url} answered ${response.status}, and not as Factbus would`);
  }
}

// OpenClaw writes agent ids in lower case, whatever its configuration has.
function entry(table, agent) {
  return Object.entries(table ?? {}).find(([id]) => id.toLowerCase() === agent?.toLowerCase())?.[1];
}

function expand(text, setting) {
  const variable = (_, name) => {
    if (!process.env[name]) throw new Error(`\`${setting}\` needs the environment variable ${name}`);
    return process.env[name];
  };
  return text.replace(PLACEHOLDER, variable).trim();
}

function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
