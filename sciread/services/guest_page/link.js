// The page's line to the server, which notices a stall and reconnects.
//
// textual.js opens one WebSocket and cannot open another, so it is handed a `Link` in place of that class.
// The state is the body's `data-state`, which page.jinja puts into words.
"use strict";

const PING_MS = 1000;
const STALL_MS = 2500; // With no answer for this long, the page says so and takes no keys.
const GIVE_UP_MS = 6000;
const RETRY_MS = 1500;
const FINAL_STATES = ["revoked", "elsewhere", "left", "failed"];
const BrowserSocket = window.WebSocket;

class Link extends EventTarget {
  constructor(address) {
    super();
    const query = new URL(address).searchParams;
    this.size = { width: Number(query.get("width")), height: Number(query.get("height")) };
    this.app = {}; // What the app last said of itself: `typing`, `selection` and `cuts`.
    this.page = Math.random().toString(36).slice(2);
    this.connect(false);
    setInterval(() => this.watch(), 250);
    window.link = this;
  }

  get state() {
    return document.body.dataset.state;
  }

  set state(name) {
    document.body.dataset.state = name;
    this.dispatchEvent(new Event("change"));
  }

  connect(again) {
    // The page's own address is the only one that is right behind every tunnel and proxy.
    const address = new URL("ws", location.href);
    address.protocol = address.protocol.replace("http", "ws");
    address.search = new URLSearchParams({ ...this.size, page: this.page, ...(again && { again }) });
    const socket = (this.socket = new BrowserSocket(address));
    socket.binaryType = "arraybuffer";
    this.app = {};
    this.isReady = false;
    this.askedAt = performance.now(); // Of the oldest question with no answer yet; the first is to connect.
    this.serverTime = null;
    socket.onopen = () => {
      this.askedAt = null;
      this.dispatchEvent(new Event("open"));
      this.post("resize", this.size);
    };
    socket.onmessage = ({ data }) => this.receive(data);
    socket.onclose = () => this.lose();
  }

  receive(data) {
    if (typeof data !== "string") {
      this.dispatchEvent(new MessageEvent("message", { data }));
      return;
    }
    const [kind, value] = JSON.parse(data);
    if (kind === "closed") {
      this.lose(value);
      return;
    }
    if (kind === "pong") [this.askedAt, this.serverTime] = [null, value];
    if (kind === "state") [this.app, this.isReady] = [value, true];
    if (this.isReady && this.askedAt === null) this.state = "open";
    else this.dispatchEvent(new Event("change"));
  }

  watch() {
    const now = performance.now();
    if (!this.socket) return;
    if (this.askedAt === null) {
      if (now - (this.pingedAt ?? -Infinity) >= PING_MS) {
        this.askedAt = this.pingedAt = now;
        this.post("ping");
      }
    } else if (now - this.askedAt > GIVE_UP_MS) this.lose("stalled");
    else if (now - this.askedAt > STALL_MS && this.state === "open") this.state = "stalled";
  }

  // Drop the socket. Where the server gave no reason, its page tells why.
  async lose(reason) {
    this.socket.onopen = this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
    this.socket = null;
    if (!reason && this.state === "open") this.state = "stalled";
    this.state = reason ?? (await this.diagnose());
    if (!FINAL_STATES.includes(this.state)) setTimeout(() => this.connect(true), RETRY_MS);
  }

  async diagnose() {
    try {
      const reply = await fetch("./", { method: "HEAD", signal: AbortSignal.timeout(GIVE_UP_MS) });
      // A proxy may have its own reasons for any status, so only the server's word counts.
      return reply.headers.get("Sciread-State") ?? (reply.ok ? "stalled" : "down");
    } catch {
      return "down";
    }
  }

  post(...message) {
    if (this.socket?.readyState === BrowserSocket.OPEN) this.socket.send(JSON.stringify(message));
  }

  // Keys carry the server's time as last heard, so that it can drop those that a stall held up.
  type(keys) {
    if (this.state === "open") this.post("stdin", keys, this.serverTime);
  }

  // What textual.js calls. Focus and blur are left out: the app would only draw itself again.
  send(text) {
    const [kind, value] = JSON.parse(text);
    if (kind === "stdin") this.type(value);
    if (kind === "resize") this.post(kind, (this.size = value));
  }
}

window.WebSocket = Link;

// The terminal measures its cells once, so the font must be there first.
const openTerminal = window.onload;
window.onload = async () => {
  document.getElementById("terminal").dataset.sessionWebsocketUrl = location.origin;
  await document.fonts.load('15px "Roboto Mono"').catch(() => {});
  openTerminal();
  window.dispatchEvent(new Event("terminal"));
};
