import { type IncomingMessage, request } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { defer } from "./cleanup.ts";
import type { Event, LanyardError } from "./types.ts";

export interface Reply<T> {
  status: number;
  text: string;
  /** Undefined where the reply is not JSON. */
  body: T;
}

/** The owner API on a broker's socket. */
export class OwnerApi {
  readonly #socket: string;
  readonly #headers: Record<string, string>;
  readonly #seen: string[];

  constructor(socket: string, headers: Record<string, string> = {}, seen: string[] = []) {
    this.#socket = socket;
    this.#headers = headers;
    this.#seen = seen;
  }

  get<T>(path: string): Promise<T> {
    return this.ok("GET", path);
  }

  post<T>(path: string, body?: unknown): Promise<T> {
    return this.ok("POST", path, body);
  }

  /** A request that must succeed. */
  async ok<T>(method: string, path: string, body?: unknown): Promise<T> {
    const reply = await this.send<T>(method, path, body);
    if (reply.status >= 300) throw new Error(`${method} ${path} answered ${reply.status}: ${reply.text}`);
    return reply.body;
  }

  /** A request that must fail. */
  async fails(method: string, path: string, body?: unknown): Promise<LanyardError> {
    const reply = await this.send<LanyardError>(method, path, body);
    if (reply.status < 400) throw new Error(`${method} ${path} should have failed: ${reply.text}`);
    return reply.body;
  }

  async send<T>(method: string, path: string, body?: unknown, signal?: AbortSignal): Promise<Reply<T>> {
    const reply = await this.#open(method, path, body, signal);
    const read = await text(reply);
    this.#seen.push(read);
    const isJson = reply.headers["content-type"] === "application/json";
    return { status: reply.statusCode ?? 0, text: read, body: (isJson ? JSON.parse(read) : undefined) as T };
  }

  /** Subscribes, and returns a list that grows with each event. */
  async events(query = ""): Promise<Event[]> {
    const reply = await this.#open("GET", `/api/events${query}`);
    const events: Event[] = [];
    // The stream has no end, so it breaks when the broker stops.
    const lines = createInterface(reply).on("error", () => undefined);
    lines.on("line", (line) => {
      this.#seen.push(line);
      events.push(JSON.parse(line) as Event);
    });
    defer(() => reply.destroy());
    return events;
  }

  #open(method: string, path: string, body?: unknown, signal?: AbortSignal): Promise<IncomingMessage> {
    const sent = body === undefined ? "" : JSON.stringify(body);
    const headers = { ...this.#headers, "content-length": Buffer.byteLength(sent) };
    const options = { socketPath: this.#socket, agent: false, method, path, headers, signal };
    return new Promise((resolve, reject) => request(options, resolve).on("error", reject).end(sent));
  }
}
