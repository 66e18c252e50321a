// How figures, times, places and facts are written.

import { el } from "./dom.js";

export const count = (number) => number.toLocaleString("en");

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

export function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

export function time(stamp) {
  const date = new Date(stamp);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  const shown = date.toLocaleString([], {
    year,
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
  });
  return el("time", { datetime: stamp, title: stamp }, shown);
}

export const place = ({ channel, sender, group }) => `${channel}:${sender}${group ? ` in ${group}` : ""}`;

export const tier = (name) => el("span", { class: `tier ${name}` }, name);

export const badge = (name) => el("span", { class: `badge ${name}` }, name);

export function audience(fact) {
  const who = fact.group ? `${fact.channel}:${fact.group}` : fact.handles?.join(", ");
  return el("span", { class: "audience" }, badge(fact.audience), who && el("bdi", { class: "muted" }, who));
}

/** Users' words, kept from turning the text around them when they run right to left. */
export const words = (text) => el("bdi", { class: "words" }, text);

export const standing = (fact) => fact.standing && badge("standing");

/** The days that a fact is about, as its speaker's calendar had them. `end` is the first moment after them. */
export function days({ start, end }) {
  const onTheirClock = (stamp) => new Date(`${stamp.slice(0, 19)}Z`).getTime();
  const format = new Intl.DateTimeFormat([], { dateStyle: "medium", timeZone: "UTC" });
  const shown = format.formatRange(onTheirClock(start), onTheirClock(end) - 1);
  return el("time", { datetime: start, title: `${start} to ${end}` }, shown);
}
