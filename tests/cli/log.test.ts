import { expect, test } from "vitest";
import type { Misbehaving } from "../servers/misbehaving/index.ts";
import { type Activity, type ActivityHour, RawAgent, type Trial } from "../support/index.ts";
import { openShop } from "./shop.ts";

const lines = (text: string) => text.split("\n").slice(0, -1);

/** Until the function that it returns is called. */
function holdRefunds(server: Misbehaving): () => void {
  const [usualShop, release] = [server.quirks.mcp, Promise.withResolvers<undefined>()];
  server.quirks.mcp = async (request, usual, self) => {
    if (request.body.includes("refund")) await release.promise;
    return usualShop?.(request, usual, self) ?? usual();
  };
  return () => release.resolve(undefined);
}

test("the log is filtered, paged past the API's page size, exported and replayed", async () => {
  const { home } = await openShop();
  const agent = await RawAgent.start(await home.entry("shop", "helper"));
  for (let round = 0; round < 21; round++) {
    await Promise.all(Array.from({ length: 50 }, () => agent.call("list_orders", {})));
  }
  await home.json(["call", "shop", "refund"]);
  const filter = ["log", "--agent", "Helper", "--search", "list_orders"];
  const ids = async (...more: string[]) =>
    (await home.json<Activity[]>([...filter, ...more])).map(({ id }) => id);
  const all = await ids("--limit", "5000");
  expect(all).toEqual([...new Set(all)].sort((a, b) => b - a));
  expect(all).toHaveLength(1050);
  expect(await ids()).toEqual(all.slice(0, 100));
  expect(await ids("--before", String(all[99]), "-n", "3")).toEqual(all.slice(100, 103));
  expect(await ids("--after", "0", "-n", "1020")).toEqual(all.slice(30));
  expect(await ids("--since", "2999-01-01")).toEqual([]);

  const jsonl = lines((await home.run([...filter, "--export", "jsonl"])).stdout);
  expect(jsonl.map((line) => (JSON.parse(line) as Activity).id)).toEqual(all);
  expect(lines((await home.run([...filter, "--export", "csv"])).stdout)).toHaveLength(1051);
  const hours = await home.json<ActivityHour[]>([...filter, "--hours"]);
  expect(hours.reduce((sum, { ok }) => sum + ok, 0)).toBe(1050);
  expect((await home.json<Trial>(["policy", "try", "shop", "list_*", "deny"])).stopped).toBe(1050);
});

test("following prints each call once, with its outcome", async () => {
  const { home, server } = await openShop();
  await home.json(["call", "shop", "list_orders"]);
  const follow = home.start(["log", "--follow", "--calls-only", "--json"]);
  await follow.printed(/list_orders/);

  const release = holdRefunds(server);
  const slow = home.json(["call", "shop", "refund"]);
  await expect.poll(() => home.json(["log", "--outcome", "unknown", "--calls-only"])).toHaveLength(1);
  await home.json(["call", "shop", "delete_order"]);
  await follow.printed(/delete_order/);
  release();
  await slow;
  await follow.printed(/refund.*\n/);
  const rows = lines(follow.stdout).map((line) => JSON.parse(line) as Activity);
  expect(rows.map(({ tool, outcome }) => `${tool} ${outcome}`)).toEqual([
    "list_orders ok",
    "delete_order ok",
    "refund ok",
  ]);
});

test("following waits for a call that is already running, but not for one that a crash cut off", async () => {
  const { home, server } = await openShop();
  const release = holdRefunds(server);
  const unended = () => home.json(["log", "--outcome", "unknown", "--calls-only"]);
  const cutOff = home.run(["call", "shop", "refund"]);
  await expect.poll(unended).toHaveLength(1);
  await home.killBroker();
  await cutOff;
  await home.json(["unlock"]);
  const slow = home.json(["call", "shop", "refund"]);
  await expect.poll(unended).toHaveLength(2);

  const follow = home.start(["log", "--follow", "--calls-only", "--json"]);
  await follow.printed(/refund/);
  release();
  await slow;
  await follow.printed(/"outcome":"ok".*\n/);
  expect(lines(follow.stdout).map((line) => (JSON.parse(line) as Activity).outcome)).toEqual([
    "unknown",
    "ok",
  ]);
});
