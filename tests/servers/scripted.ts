import { randomUUID } from "node:crypto";
import { createServer, type IncomingMessage, type OutgoingHttpHeaders, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { listen, type Message, type Transport, until } from "../support/index.ts";

export type Handler = (exchange: Exchange, server: ScriptedServer) => unknown;

export const TRANSPORTS = ["sse", "handshake", "stateless"] as const;
export const READ = tool("read", { annotations: { readOnlyHint: true } });
export const WRITE = tool("write");

export function tool(name: string, rest: object = {}) {
  return { name, description: `The ${name} tool.`, inputSchema: { type: "object" }, ...rest };
}

export function saying(text: string) {
  return { content: [{ type: "text", text }] };
}

/** An MCP server that keeps every request, and behaves until a test tells it how not to. */
export class ScriptedServer {
  transport: Transport = "handshake";
  tools: object[] = [READ, WRITE];
  instructions?: string;
  capabilities: object = { tools: { listChanged: true } };
  /** By MCP method, or by HTTP method where there is none. Each replaces `behave`. */
  on: Record<string, Handler> = {};
  /** The answer to a session that it does not know. */
  onUnknownSession: Handler = (exchange) => exchange.http(404);
  /** Answers every request, while it is set. */
  refuse?: Handler;
  endpointEvent = (path: string) => `event: endpoint\ndata: ${path}\n\n`;
  url = "";
  readonly requests: Exchange[] = [];
  readonly sessions = new Set<string>();
  /** Where notifications go, by session. */
  readonly #listeners = new Map<string, Exchange>();

  static async start(script: Partial<ScriptedServer> = {}): Promise<ScriptedServer> {
    const server = Object.assign(new ScriptedServer(), script);
    const http = createServer((request, response) => {
      text(request).then(
        (body) => server.#take(new Exchange(request, response, body, server.transport)),
        () => response.destroy(),
      );
    });
    server.url = `http://127.0.0.1:${await listen(http)}/mcp`;
    return server;
  }

  seen(method: string): Exchange[] {
    return this.requests.filter(({ key }) => key === method);
  }

  get calls(): Exchange[] {
    return this.seen("tools/call");
  }

  /** Waits for the request of that method and position. */
  sees(method: string, index = 0): Promise<Exchange> {
    return until(`${method} to reach the server`, () => this.seen(method)[index]);
  }

  /** Waits for a listening stream. */
  listener(): Promise<Exchange> {
    return until("a listening stream", () => this.#openListeners[0]);
  }

  /** Waits for a listening stream, and sends on all of them. */
  async notify(method: string, params: object = {}): Promise<void> {
    await this.listener();
    for (const stream of this.#openListeners)
      stream.send({ method, params: { ...params, ...stream.subscription } });
  }

  /** What a well-behaved server would do. A tool answers with its arguments. */
  behave(exchange: Exchange): void {
    const { capabilities, instructions, transport } = this;
    const { id, params } = exchange.message;
    const serverInfo = { name: "scripted", version: "1.0.0" };
    const isStateless = transport === "stateless";
    if (exchange.key === "GET" && !isStateless) {
      const session = exchange.session ?? randomUUID();
      this.#listeners.set(session, exchange.stream());
      if (transport === "sse") exchange.response.write(this.endpointEvent(`/messages?s=${session}`));
    } else if (exchange.request.method !== "POST") {
      exchange.http(isStateless ? 405 : 200);
    } else if (id === undefined || exchange.key === "POST") {
      exchange.http(202);
    } else if (exchange.key === "initialize" && !isStateless) {
      const session = randomUUID();
      this.sessions.add(session);
      if (transport === "handshake") exchange.response.setHeader("mcp-session-id", session);
      exchange.result({ protocolVersion: params?.protocolVersion, capabilities, instructions, serverInfo });
    } else if (exchange.key === "server/discover" && isStateless) {
      const _meta = { "io.modelcontextprotocol/serverInfo": serverInfo };
      exchange.result({ supportedVersions: ["2026-07-28"], capabilities, instructions, _meta });
    } else if (exchange.key === "subscriptions/listen") {
      this.#listeners.set(randomUUID(), exchange);
      const acknowledged = { notifications: params?.notifications, ...exchange.subscription };
      exchange.send({ method: "notifications/subscriptions/acknowledged", params: acknowledged });
    } else if (exchange.key === "tools/list") {
      exchange.result({ tools: this.tools });
    } else if (exchange.key === "tools/call") {
      exchange.result(saying(JSON.stringify(params?.arguments ?? {})));
    } else {
      exchange.error(-32601, "Method not found", isStateless ? 404 : 200);
    }
  }

  get #openListeners(): Exchange[] {
    return [...this.#listeners.values()].filter((stream) => !stream.isClosed);
  }

  #take(exchange: Exchange): unknown {
    this.requests.push(exchange);
    const { key, session, headers, request } = exchange;
    if (request.url?.startsWith("/.well-known/")) return exchange.http(404);
    if (this.refuse) return this.refuse(exchange, this);
    if (this.transport === "sse" && request.method === "POST") {
      const stream = this.#listeners.get(new URL(request.url ?? "", this.url).searchParams.get("s") ?? "");
      if (!stream) return exchange.http(404);
      exchange.answerOn(stream);
    } else if (this.transport === "handshake" && !(key in this.on && !session) && key !== "initialize") {
      if (!session) return exchange.error(-32000, "Bad Request: Server not initialized", 400);
      if (!this.sessions.has(session)) return this.onUnknownSession(exchange, this);
    } else if (this.transport === "stateless" && request.method === "POST" && headers["mcp-method"] !== key) {
      return exchange.error(-32020, "The headers do not match the body", 400);
    }
    const handler = this.on[key];
    return handler ? handler(exchange, this) : this.behave(exchange);
  }
}

/** One HTTP request, and the means to answer it. */
export class Exchange {
  readonly request: IncomingMessage;
  readonly headers: IncomingMessage["headers"];
  readonly body: string;
  readonly message: Message;
  /** The MCP method, or else the HTTP method. */
  readonly key: string;
  readonly session?: string;
  response: ServerResponse;
  isClosed = false;
  readonly #transport: Transport;

  constructor(request: IncomingMessage, response: ServerResponse, body: string, transport: Transport) {
    this.request = request;
    this.headers = request.headers;
    this.body = body;
    this.message = JSON.parse(body || "{}") as Message;
    this.key = this.message.method ?? request.method ?? "";
    this.session = request.headers["mcp-session-id"] as string | undefined;
    this.response = response.on("close", () => (this.isClosed = true));
    this.#transport = transport;
  }

  get subscription(): object {
    return this.message.id === undefined
      ? {}
      : { _meta: { "io.modelcontextprotocol/subscriptionId": this.message.id } };
  }

  /** A string is the result's JSON text. */
  result(result: object | string): void {
    const stamp = this.#transport === "stateless" && {
      resultType: "complete",
      ttlMs: 0,
      cacheScope: "public",
    };
    const json = typeof result === "string" ? result : JSON.stringify({ ...stamp, ...result });
    this.#answer(200, this.envelope(json));
  }

  error(code: number, message: string, status = 200): void {
    this.#answer(status, JSON.stringify({ jsonrpc: "2.0", id: this.message.id, error: { code, message } }));
  }

  envelope(result: string): string {
    return `{"jsonrpc":"2.0","id":${JSON.stringify(this.message.id)},"result":${result}}`;
  }

  http(status: number, body: string | Buffer = "", headers: OutgoingHttpHeaders = {}): void {
    if (!this.response.headersSent) this.response.writeHead(status, headers).end(body);
  }

  stream(): this {
    if (this.response.headersSent) return this;
    this.response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    return this;
  }

  send(message: object): void {
    this.stream().response.write(`data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`);
  }

  /** HTTP+SSE takes a message at once, and answers on the session's stream. */
  answerOn(stream: Exchange): void {
    this.http(202);
    this.response = stream.response;
  }

  #answer(status: number, json: string): void {
    if (!this.response.headersSent) return this.http(status, json, { "content-type": "application/json" });
    this.response.write(`event: message\ndata: ${json}\n\n`);
    if (this.#transport !== "sse") this.response.end();
  }
}
