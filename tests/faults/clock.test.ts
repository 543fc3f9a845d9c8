// The broker's wall clock jumps a day, as after a sleep or a correction. Its timers and the servers' clocks do not.
import { globSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { wording } from "../relay/agent.ts";
import { lendScripted } from "../relay/lend.ts";
import { Misbehaving, withFields } from "../servers/misbehaving/index.ts";
import { Account } from "../sign-in/account.ts";
import { Home, sleep, temporaryDirectory, visit } from "../support/index.ts";
import { Broker } from "./broker.ts";

const HOUR = 3_600_000;
const DAY = 24 * HOUR;

async function homeWithClock() {
  const [library] = globSync("/usr/lib{,64}/{*/,}faketime/libfaketimeMT.so.1");
  if (!library) throw new Error("libfaketime is missing. Run scripts/set-up test.");
  const [home, file] = [new Home(), join(temporaryDirectory(), "offset")];
  /** From the true time. */
  const setClock = (millis: number) => {
    writeFileSync(`${file}.new`, `${millis < 0 ? "" : "+"}${millis / 1000}\n`);
    renameSync(`${file}.new`, file);
  };
  setClock(0);
  await Broker.serve(home, [], {
    LD_PRELOAD: library,
    FAKETIME_TIMESTAMP_FILE: file,
    FAKETIME_NO_CACHE: "1",
    FAKETIME_DONT_FAKE_MONOTONIC: "1",
  });
  await home.api.post("/api/vault", { passphrase: home.passphrase });
  return { home, setClock };
}

describe.each([
  ["forward", DAY],
  ["back", -DAY],
])("a day %s", (_, jump) => {
  test("calls at once share one refresh of a token that has lapsed", async () => {
    const { home, setClock } = await homeWithClock();
    const server = await Misbehaving.start();
    const account = await Account.connected(home, server.url);
    setClock(jump);
    server.issuer.dropAccessTokens();
    expect(await Promise.all([1, 2, 3].map(() => account.call()))).toEqual(Array(3).fill("account-1"));
    expect(server.refreshes).toHaveLength(1);
    expect(await account.show()).toMatchObject({ status: "active", trouble: null });
  });

  test("a held call can still be approved, and the activity keeps its order", async () => {
    const { home, setClock } = await homeWithClock();
    const { connection, agent } = await lendScripted(home);
    await agent.call("read", { n: 1 });
    const held = agent.call("write", { n: 2 });
    await connection.approval();
    setClock(jump);
    await connection.answer("approve");
    expect(wording(await held)).toBe('{"n":2}');
    await agent.call("read", { n: 3 });
    const calls = await connection.activity("tools/call");
    expect(calls.map((it) => it.arguments)).toEqual([1, 2, 3].map((n) => JSON.stringify({ n })));
    expect(calls.map(({ at }) => Math.round((at - Date.now()) / DAY) * DAY || 0)).toEqual([0, 0, jump]);
  });
});

test.each([
  { grant: "an hour", millis: HOUR, way: "forward", jump: DAY, wait: 0 },
  { grant: "two seconds", millis: 2000, way: "back", jump: -DAY, wait: 2000 },
])("a grant for $grant does not last longer when the clock goes $way", async ({ millis, jump, wait }) => {
  const { home, setClock } = await homeWithClock();
  const { connection, agent } = await lendScripted(home);
  await connection.set("write", "allow", { expires_at: Date.now() + millis });
  expect(await agent.told("write")).toBe("{}");
  setClock(jump);
  await sleep(wait);
  const held = agent.call("write");
  await connection.answer("deny");
  expect((await held).result?.isError).toBe(true);
});

test("a sign-in that was left for a day is refused, and a new one works", async () => {
  const { home, setClock } = await homeWithClock();
  const account = await Account.add(home, (await Misbehaving.start()).url);
  const { link } = await account.link();
  const { url } = await visit(link, /\/callback/);
  setClock(DAY);
  expect((await home.api.fails("POST", "/api/callback", { url })).detail).toMatch(/15 minutes|too late/);
  await account.signIn();
  expect(await account.call()).toBe("account-1");
});

test("a token that cannot be refreshed expires, and works again if the clock was wrong", async () => {
  const { home, setClock } = await homeWithClock();
  const server = await Misbehaving.start({ token: withFields({ refresh_token: undefined }) });
  const account = await Account.connected(home, server.url);
  setClock(DAY);
  expect((await account.callFails()).detail).toContain("expired");
  const events = await home.api.events();
  // Any change has the broker look at its tokens again.
  await account.edit({ label: "Work" });
  await expect.poll(() => events.map(({ event }) => event)).toContain("needs_sign_in");
  setClock(0);
  expect(await account.call()).toBe("account-1");
  expect((await account.show()).status).toBe("active");
});
