// Calls, approvals and injected values, from the command line alone.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { typed } from "../servers/misbehaving/index.ts";
import { type Approval, type Home, type RulesChanged, type RuleView, until } from "../support/index.ts";
import { openShop } from "./shop.ts";

async function hold(home: Home, json: string) {
  const call = home.start(["call", "shop", "refund", json, "--agent", "helper"]);
  const approval = await until("an approval", async () => (await home.json<Approval[]>(["approvals"]))[0]);
  return { call, id: approval.id };
}

test("arguments and results keep their big numbers, from a file as Windows saves it", async () => {
  const { home, server, calls } = await openShop();
  const result = '{"content":[],"z":1,"a":12345678901234567890123}';
  const usualShop = server.quirks.mcp;
  server.quirks.mcp = (request, usual, self) =>
    request.json.method === "tools/call"
      ? typed(
          200,
          "application/json",
          `{"jsonrpc":"2.0","id":${JSON.stringify(request.json.id)},"result":${result}}`,
        )
      : (usualShop?.(request, usual, self) ?? usual());
  writeFileSync(join(home.user, "order.json"), '\uFEFF{\r\n "order": 98765432109876543210987\r\n}\r\n');
  expect((await home.run(["call", "shop", "refund", "@order.json", "--json"])).stdout).toBe(`${result}\n`);
  expect(calls()[0]?.body).toContain("98765432109876543210987");
});

test("a result with isError is printed, and fails the command", async () => {
  const { home, results } = await openShop();
  results["tools/call"] = { isError: true, content: [{ type: "text", text: "No such order." }] };
  const { code, stdout } = await home.run(["call", "shop", "refund", "-", "--json"], { input: "{}" });
  expect([code, JSON.parse(stdout)]).toEqual([1, results["tools/call"]]);
});

test("a held call is denied with a note, and approved for its values", async () => {
  const { home, calls } = await openShop();
  await home.json(["attach", "shop", "--agent", "helper"]);
  const first = await hold(home, '{"order":{"id":7}}');
  const prompt = (await home.run(["approvals"])).stdout;
  expect(prompt).toMatch(
    /^helper wants to call refund on shop[^]*\{"order":\{"id":7\}\}[^]*│ Refunds an order/,
  );
  await home.json(["deny", first.id, "--note", "Ask Sam first"], {
    env: { LANYARD_PASSPHRASE_FILE: undefined },
  });
  expect(await first.call.ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Ask Sam first") as string,
  });
  expect(calls()).toEqual([]);

  const second = await hold(home, '{"order":{"id":7}}');
  await home.json(["approve", second.id, "--value", "order.id"]);
  expect(await second.call.ended).toMatchObject({ code: 0, stdout: "Done.\n" });
  const rules = await home.json<RuleView[]>(["policy", "list", "shop"]);
  expect(rules.map(({ text }) => text)).toEqual(["allow refund for helper when order.id is 7"]);
});

test("unset takes away a rule that an approval made, and its undo brings it back", async () => {
  const { home } = await openShop();
  await home.json(["attach", "shop", "--agent", "helper"]);
  const { call, id } = await hold(home, "{}");
  await home.json(["approve", id, "--for", "hour"]);
  expect((await call.ended).code).toBe(0);
  const rules = () => home.json<RuleView[]>(["policy", "list", "shop"]);
  const before = await rules();
  const { undo } = await home.json<RulesChanged>(["policy", "unset", "shop", "refund", "--agent", "helper"]);
  expect([before.length, await rules()]).toEqual([1, []]);
  await home.json(["policy", "apply", "shop", JSON.stringify(undo)]);
  expect(await rules()).toEqual(before);
});

test("the profile and the injections are set, kept apart and cleared", async () => {
  const { home, calls } = await openShop();
  await home.json(["settings", "--user-email", "sam@example.com"]);
  await home.json(["settings", "--user-attribute", "team=web"]);
  const headers = JSON.stringify([{ header: "X-User", source: "user.email" }]);
  const fields = JSON.stringify({ fields: [{ name: "team", source: "user.team" }] });
  await home.json(["edit", "shop", "--header-injection", headers, "--metadata-injection", "-"], {
    input: fields,
  });
  await home.json(["call", "shop", "refund"]);
  await home.json(["edit", "shop", "--header-injection", "", "--metadata-injection", ""]);
  await home.json(["call", "shop", "refund"]);
  const sent = calls().map(({ headers, body }) => [headers["x-user"], body.includes('"team":"web"')]);
  expect(sent).toEqual([
    ["sam@example.com", true],
    [undefined, false],
  ]);
});
