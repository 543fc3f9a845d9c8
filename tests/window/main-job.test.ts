// The real window, a real keychain, oidc-provider, and the official SDK on both sides.
import { expect, test, vi } from "vitest";
import { startOidc } from "../servers/oidc.ts";
import {
  type ConnectionView,
  DESKTOP,
  type Entry,
  run,
  sdkAgent,
  sleep,
  textOf,
  until,
} from "../support/index.ts";
import { Desktop } from "./support/desktop.ts";

vi.setConfig({ testTimeout: 240_000 });

/** The files under the user's home that hold any of these. */
async function filesWith({ home }: Desktop, texts: string[]): Promise<string> {
  const { code, stdout, stderr } = await run("grep", [
    "-rlF",
    ...texts.flatMap((it) => ["-e", it]),
    home.user,
  ]);
  return code === 1 ? "" : stdout + stderr;
}

test("a pasted URL ends as an entry that an agent calls a tool through", async () => {
  const [desktop, server] = [await Desktop.start(), await startOidc({ tokenSeconds: 4 })];
  const window = await desktop.open();
  await window.sees("Connect your first server");
  await window.look("first-step");

  await window.type("Server URL", server.url);
  await window.click("Discover");
  await window.sees("Allow for this connection");
  await window.look("private-address");
  await window.click("Allow for this connection");
  await window.sees(`Issuer ${server.issuer} Client Registered by Lanyard`);
  expect(await window.text()).toMatch(
    /Probe the server.*Resource metadata.*Issuer metadata.*Register a client/,
  );
  await window.look("discovered");

  await window.click("Connect");
  await window.sees("Connected, with 2 tools");
  expect(desktop.deepLinks).toEqual([expect.stringMatching(/^lanyard:\/\/oauth\/callback\?code=/)]);
  await window.look("connected");

  await window.click("Attach");
  await window.click("Copy the entry");
  await window.look("entry");
  const [{ id, name }] = await desktop.home.apiWithoutProof.get<[ConnectionView]>("/api/connections");
  const { mcpServers } = JSON.parse(await desktop.clipboard()) as { mcpServers: Record<string, Entry> };

  await window.click("Done");
  await window.sees("Add a recovery passphrase");
  await window.look("one-connection");
  await window.click(`Copy the id of ${name}`);
  await expect.poll(() => desktop.clipboard()).toBe(id);
  await window.click(name);
  await window.sees("Lanyard refreshes it");
  const heard = (await window.heard()).join("\n");

  // With the window closed, and no broker until the bridge starts one.
  await desktop.endWindows();
  await desktop.home.killBroker();
  const agent = await sdkAgent(mcpServers[name] as Entry);
  expect(textOf(await agent.callTool({ name: "whoami" }))).toBe("first-account");
  const { refreshes } = server.counts;
  await sleep(5000);
  expect(textOf(await agent.callTool({ name: "whoami" }))).toBe("first-account");
  expect(server.counts.refreshes).toBeGreaterThan(refreshes);
  expect(server.counts.signIns).toBe(1);

  // Both replies and events were recorded.
  expect(heard).toContain(server.url);
  expect(heard).toContain('"event":"signed_in"');
  const code = new URL(desktop.deepLinks[0] ?? "").searchParams.get("code") ?? "";
  expect([code, ...server.secrets].filter((secret) => heard.includes(secret))).toEqual([]);
  expect(await filesWith(desktop, [new URL(server.url).host, code, ...server.secrets])).toBe("");
});

test("the callback starts the program cold, in the same home", async () => {
  const [desktop, server] = [await Desktop.withVault(), await startOidc()];
  await desktop.home.api.post("/api/connections", {
    mcp_url: server.url,
    name: "notes",
    allow_private: true,
    deep_link: true,
  });
  desktop.home.browser.onLink = () => undefined;
  const window = await desktop.open();
  await window.click("Connect");
  await window.sees("Finish signing in");
  await window.look("waiting");
  await desktop.endWindows();

  await desktop.signIn(await desktop.home.browser.nextLink());
  await until("the sign-in", async () => (await desktop.connection("notes")).tools === 2);
  await until("the window", () => desktop.titled("Lanyard"));
  expect(desktop.deepLinks).toHaveLength(1);
  expect(desktop.pids(DESKTOP)).toHaveLength(1);

  // Under WebDriver, WebKit keeps nothing anyway. This window is an ordinary one, and shows the URL.
  await sleep(5000);
  await desktop.xdotool("windowactivate", "--sync", await desktop.titled("Lanyard"), "key", "alt+F4");
  await until("the program to end, since there is no tray", () => desktop.pids(DESKTOP).length === 0);
  expect(await filesWith(desktop, [new URL(server.url).host, ...server.secrets])).toBe("");
});
