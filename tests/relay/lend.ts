import { beforeAll } from "vitest";
import { ScriptedServer } from "../servers/scripted.ts";
import {
  type Activity,
  type AddConnection,
  type Approval,
  type CatalogueView,
  type ConnectionDetail,
  type EditConnection,
  type Entries,
  type Entry,
  Home,
  type Policy,
  type Rule,
  type Start,
  until,
} from "../support/index.ts";
import { Agent, type AgentOptions } from "./agent.ts";

export interface HttpEntry {
  url: string;
  headers: Record<string, string>;
}

export type LendOptions = Partial<AddConnection> & { start?: Start };

export const AGENT = "tester";
let count = 0;

/** One home for a whole file, since making a vault is slow on purpose. Each test adds its own connection. */
export function sharedHome(): () => Home {
  let home: Home;
  beforeAll(async () => void (home = await Home.open()));
  return () => home;
}

/** Adds a connection, and attaches it to the agent `tester`. */
export async function lend(home: Home, url: string, { start, ...add }: LendOptions = {}): Promise<Lent> {
  const name = `server-${++count}`;
  const body = { mcp_url: url, name, allow_private: true, ...add };
  const { id } = await home.api.post<ConnectionDetail>("/api/connections", body);
  const entries = await home.api.post<Entries>("/api/attach", { agent: AGENT, connections: [id], start });
  return new Lent(home, name, entryOf(entries, name));
}

/** A scripted server, its connection, and an agent of the server's own era unless `options` say otherwise. */
export async function lendScripted(
  home: Home,
  script: Partial<ScriptedServer> = {},
  { via, era, capabilities, ...options }: LendOptions & AgentOptions = {},
) {
  const server = await ScriptedServer.start(script);
  const connection = await lend(home, server.url, options);
  era ??= server.transport === "stateless" ? "stateless" : "handshake";
  return { server, connection, agent: await connection.agent({ via, era, capabilities }) };
}

/** An attached connection, as its owner handles it. */
export class Lent {
  readonly home: Home;
  readonly name: string;
  readonly entry: Entry;
  readonly route: string;

  constructor(home: Home, name: string, entry: Entry) {
    this.home = home;
    this.name = name;
    this.entry = entry;
    this.route = `/api/connections/${name}`;
  }

  async agent(options: AgentOptions = {}): Promise<Agent> {
    return Agent.start(options.via === "http" ? await this.httpEntry() : this.entry, options);
  }

  async httpEntry(agent = AGENT): Promise<HttpEntry> {
    const body = { agent, connections: [this.name], http: true };
    return entryOf(await this.home.api.post<Entries>("/api/attach", body), this.name);
  }

  edit(change: Partial<EditConnection>): Promise<ConnectionDetail> {
    return this.home.api.ok("PATCH", this.route, change);
  }

  async set(tool: string, policy: Policy, rest: Partial<Rule> = {}): Promise<void> {
    const rule = { scope: "connection", subject: { tool }, policy, ...rest };
    await this.home.api.post(`${this.route}/rules`, { set: [rule] });
  }

  catalogue(): Promise<CatalogueView> {
    return this.home.apiWithoutProof.get(`${this.route}/tools`);
  }

  refresh(): Promise<CatalogueView> {
    return this.home.apiWithoutProof.post(`${this.route}/tools/refresh`);
  }

  /** Oldest first. */
  async activity(method?: string): Promise<Activity[]> {
    const path = `/api/activity?connection=${this.name}&limit=1000`;
    const rows = await this.home.apiWithoutProof.get<Activity[]>(path);
    return rows.filter((row) => method === undefined || row.method === method).reverse();
  }

  async approvals(): Promise<Approval[]> {
    const all = await this.home.apiWithoutProof.get<Approval[]>("/api/approvals");
    return all.filter(({ connection }) => connection === this.name);
  }

  approval(): Promise<Approval> {
    return until("a call to be held", async () => (await this.approvals())[0]);
  }

  async answer(verb: "approve" | "deny", body: object = {}): Promise<Approval> {
    const approval = await this.approval();
    await this.home.api.post(`/api/approvals/${approval.id}/${verb}`, body);
    return approval;
  }
}

export function entryOf<T>({ config }: Entries, name: string): T {
  return (config as { mcpServers: Record<string, unknown> }).mcpServers[name] as T;
}
