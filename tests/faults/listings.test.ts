// No agent cancels a request that Lanyard makes for itself, so it has a time limit. The cases wait side by side.
import { expect, test } from "vitest";
import { lendScripted } from "../relay/lend.ts";
import type { Handler } from "../servers/scripted.ts";
import { until } from "../support/index.ts";
import { cappedHome } from "./broker.ts";
import { logEvent, trickle } from "./flood.ts";

test("a listing that hangs, trickles or streams for ever is given up, and the next one works", async () => {
  const { home, expectServing } = await cappedHome(128);
  const listings: Handler[] = [
    () => undefined,
    (it) => trickle(it.response.writeHead(200, { "content-type": "application/json" }), "{", " "),
    (it) => trickle(it.stream().response, "", logEvent(1000)),
  ];
  const cases = listings.map(async (listing) => {
    const { server, connection, agent } = await lendScripted(home);
    await connection.set("read", "allow");
    await agent.call("read");
    server.on["tools/list"] = listing;
    const before = server.seen("tools/list").length;
    const refusal = home.api.fails("POST", `${connection.route}/tools/refresh`);
    const exchange = await server.sees("tools/list", before);
    expect(await agent.told("read")).toBe("{}");
    await expectServing();

    expect((await refusal).detail).toMatch(/stored ones are unchanged.*30 s/);
    await until("the server to be let go", () => exchange.isClosed);
    server.on = {};
    expect((await connection.refresh()).failure).toBeNull();
  });
  await Promise.all(cases);
});
