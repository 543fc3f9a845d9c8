// The size of one message, in both directions. The broker is under a cap on memory, with a bystander.
import { beforeAll, describe, expect, test } from "vitest";
import { type Agent, VIAS, wording } from "../relay/agent.ts";
import { lendScripted } from "../relay/lend.ts";
import { type Exchange, saying, type ScriptedServer } from "../servers/scripted.ts";
import { cappedHome, MIB } from "./broker.ts";

const [LARGE, TOO_LARGE] = ["x".repeat(32 * MIB), "x".repeat(64 * MIB)];
const CALL = `"method":"tools/call","params":{"name":"read","arguments":{"text":"${TOO_LARGE}"}}`;

let capped: Awaited<ReturnType<typeof cappedHome>>;
beforeAll(async () => void (capped = await cappedHome(384)));

describe.each(VIAS)("on %s", (via) => {
  test("32 MiB pass both ways", async () => {
    const on = { "tools/call": (it: Exchange) => (via === "http" ? it.stream() : it).result(saying(LARGE)) };
    const { server, agent } = await lendScripted(capped.home, { on }, { via });
    expect((await agent.told("read", { text: LARGE })) === LARGE).toBe(true);
    expect(server.calls[0]?.body.includes(`{"text":"${LARGE}"}`)).toBe(true);
    await capped.expectServing();
  });

  test("a reply over 64 MiB is refused", async () => {
    const on = { "tools/call": (it: Exchange) => it.result(saying(TOO_LARGE)) };
    const { server, agent } = await lendScripted(capped.home, { on }, { via });
    expect(await agent.told("read")).toContain("64 MiB");
    server.on = {};
    expect(await agent.told("read")).toBe("{}");
    await capped.expectServing();
  });
});

test.each([
  ["first", `{"jsonrpc":"2.0","id":"big",CALL}`],
  ["last, as the official SDK has it", `{CALL,"jsonrpc":"2.0","id":"big"}`],
])("on stdio, a request over 64 MiB is refused under its id, written %s", async (_, form) => {
  const { server, agent } = await lendScripted(capped.home);
  await agent.send({}, form.replace("CALL", CALL));
  expect(wording(await agent.replyTo("big"))).toContain("limit of 64 MiB");
  await expectNothingSent(server, agent);
});

test.each([
  ["stated", {}],
  ["unstated", { "transfer-encoding": "chunked" }],
])("on http, a request over 64 MiB is refused, with its length %s", async (_, headers) => {
  const { server, agent } = await lendScripted(capped.home, {}, { via: "http" });
  const reply = await agent.send({}, `{"jsonrpc":"2.0","id":"big",${CALL}}`, headers);
  expect(reply?.statusCode).toBe(413);
  expect(agent.read).toContain("limit of 64 MiB");
  await expectNothingSent(server, agent);
});

async function expectNothingSent(server: ScriptedServer, agent: Agent): Promise<void> {
  expect(await agent.told("read")).toBe("{}");
  expect(server.calls).toHaveLength(1);
  await capped.expectServing();
}
