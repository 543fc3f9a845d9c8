import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ScriptedServer } from "../servers/scripted.ts";
import { type AgentView, type Entry, Home } from "../support/index.ts";

export interface HttpEntry {
  url: string;
  headers: Record<string, string>;
}

/** One of the throw-away user's files. */
export class UserFile {
  readonly path: string;

  constructor(home: Home, name: string, content?: string | object) {
    this.path = join(home.user, name);
    if (content !== undefined) this.write(content);
  }

  get text(): string {
    return readFileSync(this.path, "utf8");
  }

  write(content: string | object): void {
    mkdirSync(dirname(this.path), { recursive: true });
    writeFileSync(this.path, typeof content === "string" ? content : JSON.stringify(content, null, 2));
  }

  servers<T = Entry>(): Record<string, T> {
    return (JSON.parse(this.text) as { mcpServers: Record<string, T> }).mcpServers;
  }

  entry<T = Entry>(name: string): T {
    const entry = this.servers<T>()[name];
    if (!entry) throw new Error(`No entry ${name} in ${this.text}`);
    return entry;
  }
}

/** A home with the connection "notes". */
export async function withNotes(script?: Partial<ScriptedServer>) {
  const [home, server] = await Promise.all([Home.open(), ScriptedServer.start(script)]);
  await home.api.post("/api/connections", { mcp_url: server.url, name: "notes", allow_private: true });
  return { home, server };
}

export async function viewOf(home: Home, agent: string): Promise<AgentView | undefined> {
  return (await home.json<AgentView[]>(["agents"])).find((view) => view.agent === agent);
}

/** The HTTP status of a handshake with this entry. */
export async function knock({ url, headers }: HttpEntry): Promise<number> {
  const params = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "a", version: "1" } };
  const reply = await fetch(url, {
    method: "POST",
    headers: {
      ...headers,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params }),
  });
  await reply.text();
  return reply.status;
}
