// Talks to the server. A change waits in the outbox, which outlives a reload, until it is on disk.
"use strict";

const RETRY_MS = 1500, TYPING_MS = 400, PATIENCE_MS = 60000;
const address = new URLSearchParams(location.search);
const token = address.get("token");

class Refusal extends Error {}

async function ask(name, body = {}) {
  let response;
  try {
    response = await fetch(`${location.pathname.replace(/\/*$/, "/")}api/${name}`, {
      method: "POST",
      headers: { "X-Seqbook-Token": token, "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
  } catch {
    throw new Error("The server does not answer. Is seqbook mark still running?");
  }
  if (response.ok) return name === "file" ? response.blob() : response.json();
  const { error } = await response.json().catch(() => ({}));
  if (error && [400, 409].includes(response.status)) throw new Refusal(error);
  throw new Error(error ?? `The server answered with error ${response.status}.`);
}

const outbox = {
  key: `seqbook outbox ${token.slice(0, 8)}`,
  changes: [],
  trouble: "",
  sending: null,
  timer: 0,
  // Set by the page. `saved` fetches the state that includes the change.
  saved: async () => {},
  accepted: () => {},
  refused: () => {},
  moved: () => {},

  restore() {
    this.changes = JSON.parse(sessionStorage.getItem(this.key) ?? "[]");
    this.send();
  },

  add(change, isTyping = false) {
    const last = this.changes.at(-1);
    const continues = isTyping && last?.isTyping && last !== this.sending;
    if (continues && last.group === change.group) this.changes.pop();
    this.changes.push({ ...change, isTyping });
    this.keep();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.send(), isTyping ? TYPING_MS : 0);
  },

  keep() {
    sessionStorage.setItem(this.key, JSON.stringify(this.changes));
    this.moved();
  },

  async send() {
    while (!this.sending && this.changes.length) {
      const change = (this.sending = this.changes[0]);
      try {
        await ask("mark", change);
        this.accepted(change);
      } catch (error) {
        if (!(error instanceof Refusal)) {
          [this.trouble, this.sending] = [error.message, null];
          clearTimeout(this.timer);
          this.timer = setTimeout(() => this.send(), RETRY_MS);
          return this.moved();
        }
        this.refused(change, error.message);
      }
      await this.saved();
      this.changes.shift();
      [this.trouble, this.sending] = ["", null];
      this.keep();
    }
  },

  async emptied() {
    this.send();
    while (this.changes.length) {
      if (this.trouble) throw new Error("First your other changes must be saved.");
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  },
};

addEventListener("beforeunload", (event) => outbox.changes.length && event.preventDefault());
