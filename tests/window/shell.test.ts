import { expect, test, vi } from "vitest";
import { type BrokerStatus, RawAgent, textOf } from "../support/index.ts";
import { Desktop } from "./support/desktop.ts";
import { startTracker } from "./support/tracker.ts";
import { KEYS } from "./support/window.ts";

vi.setConfig({ testTimeout: 180_000 });

const statusOf = ({ home }: Desktop) => home.apiWithoutProof.get<BrokerStatus>("/api/status");

test("with no keychain, the passphrase makes the vault and is asked for once a launch", async () => {
  const desktop = await Desktop.start();
  const { passphrase } = desktop.home;
  await desktop.keyring.stopDaemon();
  let window = await desktop.open();
  await window.type("New passphrase", passphrase);
  await window.type("The same again", passphrase);
  await window.look("new-vault");
  await window.click("Create the vault");
  await window.click("Pause all agents");
  await window.click("Resume");
  await window.loses("Lanyard is paused");

  await desktop.endWindows();
  window = await desktop.open();
  await window.click("Pause all agents");
  await window.click("Resume");
  await window.type("Passphrase", `wrong${KEYS.enter}`);
  await window.sees("That is not the vault's passphrase.");
  await window.look("passphrase");
  expect((await statusOf(desktop)).paused).toBe(true);
  await window.type("Passphrase", passphrase + KEYS.enter);
  await window.loses("Lanyard is paused");
  await window.click("Pause all agents");
  await window.click("Resume");
  await window.loses("Lanyard is paused");

  await window.click("Lock the vault");
  await window.sees("Lanyard is locked");
  await window.look("locked");
  await window.type("Passphrase", passphrase + KEYS.enter);
  await window.sees("Connect your first server");
  expect((await window.heard()).join()).not.toContain(passphrase);
});

test("pause, lock and a broker that dies each show, and each mends", async () => {
  const [desktop, server] = [await Desktop.withVault(), await startTracker()];
  await desktop.add(server.url, "tracker");
  const agent = await RawAgent.start(await desktop.home.entry("tracker"));
  const window = await desktop.open();
  await window.click("Pause all agents");
  await window.sees("Lanyard is paused");
  await window.look("paused");
  expect(textOf((await agent.call("get_issue")).result)).toMatch(/paused/i);
  await window.click("Resume");
  await window.loses("Lanyard is paused");

  await desktop.home.json(["lock"]);
  await window.click("Unlock with the keychain");
  await window.sees("8 tools");

  const { pid } = await statusOf(desktop);
  process.kill(pid, "SIGKILL");
  await window.sees("The broker is not running");
  await window.look("broker-gone");
  await window.sees("Running");
  expect(await statusOf(desktop)).toMatchObject({ vault: "open", pid: expect.toSatisfy((it) => it !== pid) });
});

test("the page cannot fetch, navigate, open other links or hear Tauri's events", async () => {
  const [desktop, server] = [await Desktop.withVault(), await startTracker()];
  const window = await desktop.open();
  await window.sees("Connect your first server");

  const load = (url: string) =>
    fetch(url, { mode: "no-cors" }).then(
      () => "loaded",
      () => "refused",
    );
  expect(await window.run(load, server.url)).toBe("refused");
  await window.run((url) => void setTimeout(() => location.assign(url)), server.url);
  expect(await window.refusalOf("open_link", { link: "file:///etc/hostname" })).toContain(
    "not an https address",
  );
  const listen = { event: "deep-link://new-url", target: { kind: "Any" }, handler: 1 };
  expect(await window.refusalOf("plugin:event|listen", listen)).toContain("not allowed");

  await window.click("Settings");
  await window.sees("Start at login");
  expect(server.requests).toEqual([]);
  expect(desktop.home.browser.links).toEqual([]);
});

test("a vault whose key is gone is kept, and the owner may start afresh", async () => {
  const desktop = await Desktop.start();
  const window = await desktop.open();
  await window.sees("Connect your first server");
  await desktop.keyring.secretTool("clear", "service", "lanyard");
  process.kill((await statusOf(desktop)).pid, "SIGKILL");
  await window.sees("Lanyard is locked");
  await window.look("key-missing");
  await window.click("Start afresh…");
  await window.click("Start afresh");
  await window.sees("The old vault was kept.");
  await window.sees("Connect your first server");
});

test("an outage shows beside the status, and so does being offline", async () => {
  const [desktop, server] = [await Desktop.withVault(), await startTracker()];
  await desktop.add(server.url, "tracker");
  const window = await desktop.open();
  server.refuse = (exchange) => exchange.http(503);
  await desktop.home.api.fails("POST", "/api/connections/tracker/call", { tool: "get_issue" });
  await window.sees("Active Server fails");
  await window.click("tracker");
  await window.run(() => {
    Object.defineProperty(navigator, "onLine", { value: false });
    dispatchEvent(new Event("offline"));
  });
  await window.sees("You are offline");
  await window.look("outage");

  server.refuse = undefined;
  await window.click("Try again");
  await window.loses("Server fails");
});

test("the theme follows the desktop's", async () => {
  const desktop = await Desktop.withVault();
  desktop.home.env.GTK_THEME = "Adwaita:dark";
  const window = await desktop.open();
  expect(await window.run(() => getComputedStyle(document.body).backgroundColor)).toBe("rgb(22, 23, 27)");
});
