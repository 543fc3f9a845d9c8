import { expect, test } from "vitest";
import { startOidc } from "../servers/oidc.ts";
import { Home, RawAgent, sleep } from "../support/index.ts";

test("20 bridges call for a minute on rotating two-second tokens, with no error and one sign-in", async () => {
  const [server, home] = [await startOidc({ tokenSeconds: 2 }), new Home()];
  await home.json(["add", server.url, "--allow-private", "--name", "notes"]);
  const entry = await home.entry("notes");
  const agents = await Promise.all(Array.from({ length: 20 }, () => RawAgent.start(entry)));

  const end = Date.now() + 60_000;
  const keepCalling = async (agent: RawAgent, index: number) => {
    do {
      expect(await agent.call("whoami")).toMatchObject({ result: { content: [{ text: "first-account" }] } });
      await sleep(200 + 20 * index);
    } while (Date.now() < end);
  };
  await Promise.all(agents.map(keepCalling));

  expect(server.counts).toMatchObject({ signIns: 1, refusedGrants: 0, revocations: 0 });
  expect(server.counts.refreshes).toBeGreaterThan(20);
  expect(home.browser.links).toHaveLength(1);
}, 120_000);
