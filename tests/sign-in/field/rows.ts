// Each row names a behaviour seen in the field, and sets the one misbehaving server up to show it.
import { beforeAll, expect, test } from "vitest";
import { Misbehaving, type Quirks, type Route, type Seen } from "../../servers/misbehaving/index.ts";
import { defer, Home, type LanyardError } from "../../support/index.ts";
import { Account, type Adding } from "../account.ts";

export interface Row extends Quirks {
  /** What the owner enters beside the URL. */
  add?: Adding | ((server: Misbehaving) => Adding | Promise<Adding>);
  /** What else must hold. */
  check?: (server: Misbehaving, account: Account) => unknown;
}

export interface RefusedRow extends Omit<Row, "check"> {
  /** Of the cause and the next step. */
  says: RegExp;
  fix?: NonNullable<LanyardError["fix"]>["kind"];
  /** With this from the owner, it connects after all. */
  fixedBy?: (server: Misbehaving, refusal: LanyardError) => Adding | Promise<Adding>;
  check?: (server: Misbehaving) => unknown;
}

export let home: Home;

beforeAll(async () => {
  home = await Home.open();
});

/** Lanyard signs in, calls, refreshes on a 401 and calls again, with no help from the owner. */
export function connects(rows: Record<string, Row>): void {
  each(rows, async (row, server, adding) => {
    const account = await Account.connected(home, server.url, adding);
    await expectWorking(server, account);
    await row.check?.(server, account);
  });
}

/** The connection has been added, and the row does the rest. */
export function onceAdded(rows: Record<string, Row & Required<Pick<Row, "check">>>): void {
  each(rows, async (row, server, adding) => row.check(server, await Account.add(home, server.url, adding)));
}

/** The owner has signed in, and the row does the rest. */
export function onceConnected(rows: Record<string, Row & Required<Pick<Row, "check">>>): void {
  each(rows, async (row, server, adding) =>
    row.check(server, await Account.connected(home, server.url, adding)),
  );
}

/** Adding fails, says why and saves nothing. */
export function refuses(rows: Record<string, RefusedRow>): void {
  each(rows, async (row, server, adding) => {
    const before = await connectionIds();
    const refusal = await Account.refused(home, server.url, adding);
    expect(`${refusal.detail} ${refusal.next}`).toMatch(row.says);
    expect(refusal.error).toBe("discovery_failed");
    if (row.fix) expect(refusal.fix?.kind).toBe(row.fix);
    expect(await connectionIds()).toEqual(before);
    await row.check?.(server);
    if (!row.fixedBy) return;
    const fixed = { ...adding, ...(await row.fixedBy(server, refusal)) };
    await expectWorking(server, await Account.connected(home, server.url, fixed));
  });
}

export const isRefresh = ({ params }: Seen) => params.get("grant_type") === "refresh_token";

/** One parameter of each request to a route. */
export function sent(server: Misbehaving, route: Route, name: string): (string | null)[] {
  return server.seen(route).map(({ params }) => params.get(name));
}

/** Registers an app as the owner would at the vendor's site, and returns what the owner then enters. */
export async function ownApp(server: Misbehaving, method = "client_secret_basic", redirectUri?: string) {
  const { redirect_uri } = await home.api.get<{ redirect_uri: string }>("/api/settings");
  const secret = method === "none" ? undefined : server.issuer.mint("secret +/:%");
  server.issuer.clients.set("own app", {
    id: "own app",
    secret,
    method,
    redirectUris: [redirectUri ?? redirect_uri],
  });
  return { client_id: "own app", client_secret: secret };
}

async function expectWorking(server: Misbehaving, account: Account): Promise<void> {
  const who = await account.call();
  server.issuer.dropAccessTokens();
  expect(await account.call()).toBe(who);
  expect(await account.show()).toMatchObject({ status: "active", tools: 2, trouble: null });
}

async function connectionIds(): Promise<string[]> {
  return (await home.api.get<{ id: string }[]>("/api/connections")).map(({ id }) => id);
}

function each<R extends Omit<Row, "check">>(
  rows: Record<string, R>,
  play: (row: R, server: Misbehaving, adding: Adding) => Promise<unknown>,
): void {
  for (const [name, row] of Object.entries(rows)) {
    test(name, async () => {
      const server = await Misbehaving.start(row);
      // A connection left behind would go on refreshing against a port that a later row may be given.
      defer(async () => {
        for (const id of await connectionIds()) await home.api.ok("DELETE", `/api/connections/${id}`);
      });
      await play(row, server, (typeof row.add === "function" ? await row.add(server) : row.add) ?? {});

      const shown = home.seen.splice(0).join("\n");
      expect(server.issuer.secrets.filter((secret) => shown.includes(secret))).toEqual([]);
      const fromLanyard = server.requests.filter(({ headers }) => headers["user-agent"] !== "node");
      for (const { headers } of fromLanyard) expect(headers["user-agent"]).toMatch(/^Lanyard\//);
    });
  }
}
