import { expect, test } from "vitest";
import { startFastMcp } from "../servers/fastmcp.ts";
import { startOidc } from "../servers/oidc.ts";
import {
  type ConnectionDetail,
  type ConnectionView,
  Home,
  Keyring,
  RawAgent,
  type Revocation,
  sdkAgent,
  sleep,
  startEverything,
  textOf,
} from "../support/index.ts";

test("with a passphrase and no keychain, the CLI signs in to FastMCP and an agent calls its tools", async () => {
  const [server, home] = [await startFastMcp(), new Home()];
  const added = await home.json<ConnectionDetail>(["add", server.url, "--allow-private", "--name", "sums"]);
  expect(added).toMatchObject({ name: "sums", status: "active", tools: 2 });
  expect(new URL(home.browser.links[0] ?? "").searchParams.get("redirect_uri")).toMatch(
    /^http:\/\/localhost:/,
  );
  expect(await home.json(["list"])).toMatchObject([
    { id: added.id, name: "sums", url: server.url, status: "active" },
  ]);
  expect(await home.json(["tools", "sums"])).toMatchObject([{ name: "add" }, { name: "add_note" }]);

  const agent = await sdkAgent(await home.entry("sums"));
  const sum = async () => textOf(await agent.callTool({ name: "add", arguments: { a: 2, b: 3 } }));
  const note = () => agent.callTool({ name: "add_note", arguments: { text: "milk" } });
  expect(await sum()).toBe("5");
  await server.dropAccessTokens();
  expect(await sum()).toBe("5");
  await home.json(["policy", "set", "sums", "add_note", "allow"]);
  expect(textOf(await note())).toBe("Saved: milk");

  await home.restartBroker();
  expect(await sum()).toBe("5");
  expect(home.browser.links).toHaveLength(1);

  expect(await home.json<Revocation>(["revoke", "sums"])).toMatchObject({ outcome: "confirmed" });
  expect(await server.tokens()).toEqual([]);
  expect(await home.json(["connect", "sums"])).toMatchObject({ id: added.id, status: "active" });
  expect(textOf(await note())).toBe("Saved: milk");

  expect(await home.json<Revocation>(["remove", "sums"])).toMatchObject({ outcome: "confirmed" });
  expect(await server.tokens()).toEqual([]);
  expect(await home.json<ConnectionView[]>(["list"])).toEqual([]);
});

test("a bridge with an empty environment starts a broker that reaches the keychain and refreshes", async () => {
  const [server, keyring] = [await startOidc({ tokenSeconds: 2 }), await Keyring.start()];
  const home = new Home(keyring.env);
  await home.json(["add", server.url, "--allow-private", "--name", "notes"]);
  const entry = await home.entry("notes");
  await home.json(["broker", "stop"]);
  await sleep(2000);

  const agent = await RawAgent.start({ command: "/usr/bin/env", args: ["-i", entry.command, ...entry.args] });
  expect(textOf((await agent.call("whoami")).result)).toBe("first-account");
  expect(server.counts).toMatchObject({ signIns: 1, refusedGrants: 0 });
  expect(server.counts.refreshes).toBeGreaterThan(0);
});

test.each(["streamableHttp", "sse"] as const)(
  "a server that needs no sign-in is simply active (%s)",
  async (transport) => {
    const [server, home] = [await startEverything(transport), new Home()];
    const added = await home.json<ConnectionDetail>(["add", server.url, "--allow-private"]);
    expect(added).toMatchObject({ status: "active", sign_in: "none" });
    expect(textOf(await home.json(["call", added.name, "echo", '{"message": "hello"}']))).toContain("hello");
    expect(home.browser.links).toEqual([]);
  },
);
