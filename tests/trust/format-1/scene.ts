// What the making of the fixture and its test have in common.
import { globSync } from "node:fs";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { Broker } from "../../faults/broker.ts";
import type { HttpEntry } from "../../relay/lend.ts";
import { Misbehaving, type Quirks } from "../../servers/misbehaving/index.ts";
import { type ConnectionView, type Home, listen } from "../../support/index.ts";
import { query } from "../stored.ts";

export interface Secrets {
  /** When the broker was killed. */
  madeAt: number;
  vaultKey: string;
  http: HttpEntry;
  /** Of the sign-in that was waiting. */
  state: string;
  /** What the servers, the issuer, the judge and the proxy have to be sent. */
  sent: Record<string, string>;
}

/** Every address in the vault is here. Neither the system nor Lanyard hands out a port this low. */
export const ORIGIN = "http://127.0.0.1:18471";

/** A server at that origin, and every byte that it is sent. */
export async function startServer(quirks: Quirks) {
  const server = await Misbehaving.start({ ...quirks, issuerOnSameOrigin: true });
  const [port, wire] = [Number(new URL(server.origin).port), [] as Buffer[]];
  const front = createServer((socket) => {
    socket.on("data", (chunk: Buffer) => wire.push(chunk));
    pipeline(socket, connect(port, "127.0.0.1"), socket, () => undefined);
  });
  await listen(front, Number(new URL(ORIGIN).port));
  server.origin = server.issuerOrigin = ORIGIN;
  return { server, heard: () => Buffer.concat(wire).toString() };
}

/**
 * Starts a broker whose clock is set to `time`, so that nothing has expired however late the test runs. Use it
 * through the owner API: a first command would replace it with one on the true clock.
 */
export async function serveAt(home: Home, time: number): Promise<void> {
  const [library] = globSync("/usr/lib{,64}/{*/,}faketime/libfaketimeMT.so.1");
  if (!library) throw new Error("libfaketime is missing. Run scripts/set-up test.");
  const seconds = Math.ceil((time - Date.now()) / 1000);
  const FAKETIME = `${seconds < 0 ? "" : "+"}${seconds}`;
  await Broker.serve(home, [], { LD_PRELOAD: library, FAKETIME, FAKETIME_DONT_FAKE_MONOTONIC: "1" });
}

/** All that the owner API shows of a vault, by route. */
export async function views(home: Home): Promise<Record<string, unknown>> {
  // This one waits until what a killed broker left has been tidied.
  const shown: Record<string, unknown> = { originals: await home.api.get("/api/originals") };
  const connections = await home.api.get<ConnectionView[]>("/api/connections");
  const own = connections.flatMap(({ name }) =>
    ["", "/tools", "/rules"].map((it) => `connections/${name}${it}`),
  );
  for (const route of ["settings", "attachments", "activity/hours?since=0", ...own])
    shown[route] = await home.api.get(`/api/${route}`);
  for (const row of await home.api.get<{ id: number }[]>("/api/activity?limit=1000"))
    shown[`activity ${row.id}`] = row;
  return shown;
}

/** The records as they are stored, which have what no route shows. No broker may be running. */
export async function records(home: Home, key: string): Promise<Record<string, unknown>> {
  const rows = (await query(home, key, "SELECT kind || ' ' || key, json FROM records")) as [string, string][];
  return Object.fromEntries(rows.map(([name, json]) => [name, JSON.parse(json)]));
}
