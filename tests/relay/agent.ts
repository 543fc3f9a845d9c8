import { type ClientRequest, type IncomingMessage, type OutgoingHttpHeaders, request } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import {
  defer,
  type Entry,
  type Message,
  RawAgent,
  textOf,
  type ToolResult,
  until,
} from "../support/index.ts";
import type { HttpEntry } from "./lend.ts";

export const VIAS = ["stdio", "http"] as const;
export const ERAS = ["handshake", "stateless"] as const;
export const WAYS = VIAS.flatMap((via) => ERAS.map((era) => ({ via, era })));

export interface AgentOptions {
  via?: (typeof VIAS)[number];
  era?: (typeof ERAS)[number];
  capabilities?: object;
}

type Params = Record<string, unknown> & { _meta?: object };

/** An agent of either era on either kind of entry, which writes its own bytes and keeps those that it reads. */
export class Agent {
  readonly received: Message[];
  readonly bridge?: RawAgent;
  /** The result of `initialize`. */
  opening?: Record<string, unknown>;
  session?: string;
  lastId = 0;
  readonly #http?: HttpEntry;
  readonly #options: AgentOptions;
  #latest?: ClientRequest;
  #read = "";

  constructor(entry: Entry | HttpEntry, options: AgentOptions = {}) {
    this.#options = options;
    if ("url" in entry) this.#http = entry;
    else this.bridge = new RawAgent(entry);
    this.received = this.bridge?.received ?? [];
  }

  static async start(entry: Entry | HttpEntry, options?: AgentOptions): Promise<Agent> {
    const agent = new Agent(entry, options);
    if (agent.#isStateless) return agent;
    const clientInfo = { name: "test-agent", version: "1.0.0" };
    const { capabilities = {} } = agent.#options;
    const reply = await agent.request("initialize", {
      protocolVersion: "2025-11-25",
      capabilities,
      clientInfo,
    });
    if (reply.error) throw new Error(`The handshake failed: ${reply.error.message}`);
    agent.opening = reply.result;
    await agent.send({ method: "notifications/initialized" });
    if (agent.#http) await agent.fetch("GET");
    return agent;
  }

  /** Every byte that it was given. */
  get read(): string {
    return this.bridge?.process.stdout ?? this.#read;
  }

  /** Parameters with what every stateless request carries. */
  params(params: Params = {}): Params {
    if (!this.#isStateless) return params;
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": "2026-07-28",
      "io.modelcontextprotocol/clientCapabilities": this.#options.capabilities ?? {},
      ...params._meta,
    };
    return { ...params, _meta };
  }

  async request<T = Record<string, unknown>>(method: string, params?: Params): Promise<Message<T>> {
    return this.replyTo<T>(this.begin(method, params));
  }

  /** Sends a request, and returns its id. */
  begin(method: string, params?: Params): number {
    void this.send({ id: ++this.lastId, method, params: this.params(params) }).catch(() => undefined);
    return this.lastId;
  }

  call(name: string, args: object = {}, rest: Params = {}): Promise<Message<ToolResult>> {
    return this.request("tools/call", { name, arguments: args, ...rest });
  }

  /** What the model would read after a call, whether it ran or not. */
  async told(name: string, args: object = {}): Promise<string> {
    return wording(await this.call(name, args));
  }

  async toolNames(): Promise<string[] | undefined> {
    const { result } = await this.request<{ tools: { name: string }[] }>("tools/list");
    return result?.tools.map(({ name }) => name);
  }

  /** Cancels the latest request, as its era and transport do. */
  async cancel(): Promise<void> {
    if (this.#http && this.#isStateless) this.hangUp();
    else await this.send({ method: "notifications/cancelled", params: { requestId: this.lastId } });
  }

  /** Closes the bridge's input, or the latest request's HTTP connection. */
  hangUp(): void {
    this.bridge?.process.child.stdin.end();
    this.#latest?.destroy();
  }

  /** Over HTTP, `message` gives the headers and `body` replaces its bytes. */
  async send(message: Message, body = JSON.stringify({ jsonrpc: "2.0", ...message }), headers = {}) {
    if (this.bridge) return void this.bridge.send(body);
    const { method, params } = message;
    const name = (params?.name ?? params?.uri ?? params?.taskId) as string | undefined;
    const mirrored = this.#isStateless ? { "mcp-method": method, "mcp-name": name } : {};
    return this.fetch("POST", body, { ...mirrored, ...headers });
  }

  /** Returns with the reply's head, or with the whole of a reply that is no stream. */
  async fetch(
    method: string,
    body?: string | Buffer,
    changed: OutgoingHttpHeaders = {},
  ): Promise<IncomingMessage> {
    const all = {
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      "mcp-protocol-version": this.#isStateless ? "2026-07-28" : this.session && "2025-11-25",
      "mcp-session-id": this.session,
      authorization: this.#http?.headers.Authorization,
      ...changed,
    };
    const headers = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
    const reply = await new Promise<IncomingMessage>((resolve, reject) => {
      const sent = request(this.#http?.url ?? "", { method, headers, agent: false }, resolve);
      this.#latest = sent;
      defer(() => sent.destroy());
      sent.on("error", reject).end(body);
    });
    this.session ??= reply.headers["mcp-session-id"] as string | undefined;
    this.#read += `${reply.rawHeaders.join("\n")}\n`;
    if (reply.headers["content-type"] === "text/event-stream") {
      const lines = createInterface(reply).on("error", () => undefined);
      lines.on("line", (line) => this.#take(line.replace(/^data: ?/, "")));
    } else this.#take(await text(reply));
    return reply;
  }

  replyTo<T = Record<string, unknown>>(id: Message["id"]): Promise<Message<T>> {
    return until(`the reply to ${id}`, () => this.repliesTo(id)[0] as Message<T> | undefined);
  }

  repliesTo(id: Message["id"]): Message[] {
    return this.received.filter((message) => message.id === id && !message.method);
  }

  /** The server's first request or notification with this method. */
  hears(method: string): Promise<Message> {
    return until(method, () => this.received.find((message) => message.method === method));
  }

  get #isStateless(): boolean {
    return this.#options.era === "stateless";
  }

  #take(line: string): void {
    this.#read += `${line}\n`;
    if (line.startsWith("{")) this.received.push(JSON.parse(line) as Message);
  }
}

export function wording({ result, error }: Message<unknown>): string {
  return error?.message ?? textOf(result);
}

export function hasFailed({ result, error }: Message<unknown>): boolean {
  return error !== undefined || (result as ToolResult).isError === true;
}
