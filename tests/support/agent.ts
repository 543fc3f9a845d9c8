import { createInterface } from "node:readline";
import { Client, type ClientOptions } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { defer } from "./cleanup.ts";
import { Running } from "./process.ts";
import type { Entry, ToolResult } from "./types.ts";

export interface Message<T = Record<string, unknown>> {
  id?: string | number | null;
  method?: string;
  params?: Record<string, unknown>;
  result?: T;
  error?: { code: number; message: string; data?: unknown };
}

const clientInfo = { name: "test-agent", version: "1.0.0" };

/** The official SDK's client, started from an exported entry. */
export async function sdkAgent(entry: Entry, options?: ClientOptions): Promise<Client> {
  const client = new Client(clientInfo, options);
  defer(() => client.close());
  await client.connect(new StdioClientTransport(entry));
  return client;
}

/** An agent that writes and reads JSON lines itself. Its bridge gets an empty environment. */
export class RawAgent {
  readonly process: Running;
  /** Every message from the bridge, in order. */
  readonly received: Message[] = [];
  #lastId = 0;

  constructor(entry: Entry, cwd?: string) {
    this.process = new Running(entry.command, entry.args, { env: entry.env ?? {}, cwd });
    createInterface(this.process.child.stdout).on("line", (line) =>
      this.received.push(JSON.parse(line) as Message),
    );
  }

  /** An agent that has been through the handshake. */
  static async start(
    entry: Entry,
    capabilities: object = {},
    protocolVersion = "2025-11-25",
  ): Promise<RawAgent> {
    const agent = new RawAgent(entry);
    const { error } = await agent.request("initialize", { protocolVersion, capabilities, clientInfo });
    if (error) throw new Error(`The handshake failed: ${error.message}`);
    agent.send({ method: "notifications/initialized" });
    return agent;
  }

  /** A string goes as it is, and an object as a JSON-RPC message. */
  send(message: object | string): void {
    const line = typeof message === "string" ? message : JSON.stringify({ jsonrpc: "2.0", ...message });
    this.process.child.stdin.write(`${line}\n`);
  }

  request<T = Record<string, unknown>>(method: string, params?: object): Promise<Message<T>> {
    const id = ++this.#lastId;
    this.send({ id, method, params });
    return this.replyTo(id);
  }

  call(name: string, args: object = {}): Promise<Message<ToolResult>> {
    return this.request("tools/call", { name, arguments: args });
  }

  replyTo<T = Record<string, unknown>>(id: Message["id"]): Promise<Message<T>> {
    return this.next((message) => message.id === id && !message.method) as Promise<Message<T>>;
  }

  /** The first message that matches, whether it has come already or not. */
  next(matches: (message: Message) => boolean): Promise<Message> {
    return this.process.until("a message from the bridge", () => this.received.find(matches));
  }
}

/** The text of a tool's result. */
export function textOf(result: unknown): string {
  return (result as ToolResult).content.map((part) => part.text ?? "").join("");
}
