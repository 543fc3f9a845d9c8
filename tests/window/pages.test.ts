import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { Misbehaving } from "../servers/misbehaving/index.ts";
import { startOidc } from "../servers/oidc.ts";
import { tool } from "../servers/scripted.ts";
import { type Attachment, listen, RawAgent, type SettingsView } from "../support/index.ts";
import { Desktop } from "./support/desktop.ts";
import { startTracker, TRACKER_TOOLS } from "./support/tracker.ts";
import { KEYS } from "./support/window.ts";

vi.setConfig({ testTimeout: 240_000 });

async function withTracker() {
  const [desktop, server] = [await Desktop.withVault(), await startTracker()];
  await desktop.add(server.url, "tracker", { label: "Work" });
  return { desktop, server, api: desktop.home.api };
}

/** A model that would run every call. */
async function startLaxModel(): Promise<string> {
  const content = JSON.stringify({ reason: "It looks fine.", verdict: "run" });
  const model = createServer((_, response) =>
    response.end(JSON.stringify({ choices: [{ message: { content } }] })),
  );
  return `http://127.0.0.1:${await listen(model)}/v1`;
}

test("Connections shows each state, and a row is tested, renamed and removed", async () => {
  const { desktop, api } = await withTracker();
  await desktop.add((await startOidc()).url, "notes", { label: "Personal" });
  await desktop.add((await Misbehaving.start()).url, "wiki", { label: "Engineering" });
  await desktop.add((await Misbehaving.start()).url, "billing", { label: "Sandbox" });
  await api.post("/api/connections/billing/revoke");
  const { url } = await Misbehaving.start();
  await api.post("/api/connections", { mcp_url: url, name: "calendar", allow_private: true });
  await api.post("/api/attach", { agent: "codex", connections: ["tracker", "notes"] });
  await api.post("/api/attach", { agent: "claude-code", connections: ["tracker", "billing"] });
  await api.post("/api/connections/tracker/call", { tool: "get_issue", agent: "codex" });
  await api.post("/api/connections/notes/call", { tool: "whoami", agent: "codex" });
  const window = await desktop.open();
  await window.sees("Revoked Connect again");
  await window.sees("Pending Connect");
  await window.look("connections");

  await window.click("More for notes");
  await window.click("Test");
  await window.sees("Copy the report");
  await window.look("test-report");
  await window.click("Close");

  await window.click("More for notes");
  await window.click("Edit…");
  await window.type("Name", "journal");
  await window.look("edit");
  await window.click("Save");
  await window.click("More for journal");
  expect(await desktop.connection("journal")).toMatchObject({ status: "active", label: "Personal" });
  await window.click("Remove…");
  await window.sees("codex will lose access at once.");
  await window.click("Remove");
  await window.sees("Removed journal.");
  expect((await api.fails("GET", "/api/connections/journal")).error).toBe("not_found");
});

test("of 60 connections only those in view are rendered, and the last can be reached", async () => {
  const { desktop, server, api } = await withTracker();
  for (let n = 41; n < 100; n++) await desktop.add(server.url, `account-${n}`);
  await api.post("/api/attach", { agent: "build-bot", connections: ["tracker"] });
  const window = await desktop.open();
  const rendered = (selector: string) => window.run((it) => document.querySelectorAll(it).length, selector);
  await window.sees("account-41");
  await window.run(() => document.querySelector("main")?.scrollTo(0, 1e6));
  await window.click("More for tracker");
  await window.sees("Rediscover");
  await window.press(KEYS.escape);
  await expect.poll(() => window.run(() => document.activeElement?.ariaLabel)).toBe("More for tracker");
  expect(await rendered("main li")).toBeLessThan(25);
  await window.look("connections-scrolled");

  await window.click("Agents");
  await window.sees("account-41");
  await window.run(() => document.querySelector("table")?.parentElement?.scrollTo(1e6, 0));
  await window.sees("tracker");
  expect(await rendered("thead th")).toBeLessThan(20);
  await window.look("agents-scrolled");
  await window.click("Detach tracker from build-bot");
  await window.click("Detach");
  await window.sees("No agents yet");
});

test("Agents attaches over HTTP, offers start at login, and detaches", async () => {
  const { desktop, api } = await withTracker();
  const window = await desktop.open();
  await window.click("Agents");
  await window.sees("No agents yet");
  await window.look("agents-empty");

  await window.click("Attach an agent");
  await window.type("Agent", "build-bot");
  await window.click("tracker");
  await window.click("Read only");
  await window.click("Use HTTP instead of stdio");
  await window.look("attach");
  await window.click("Attach");
  await window.sees("__tracker_access_token_");
  await window.click("Start at login");
  const entry = join(desktop.home.user, ".config/autostart/Lanyard.desktop");
  await expect.poll(() => existsSync(entry)).toBe(true);
  expect(readFileSync(entry, "utf8")).toContain(`--background ${desktop.home.path}`);
  await window.look("http-entry");
  await window.click("Close");
  expect(await api.get<Attachment[]>("/api/attachments")).toMatchObject([{ start: "read_only" }]);

  await window.look("agents");
  await window.click("Detach tracker from build-bot");
  await window.click("Detach");
  await window.sees("No agents yet");
});

test("Activity follows, filters, pages and exports", async () => {
  const { desktop } = await withTracker();
  await desktop.home.json(["policy", "set", "tracker", "delete_*", "deny"]);
  const agent = await RawAgent.start(await desktop.home.entry("tracker", "build-bot"));
  const window = await desktop.open();
  await window.press(KEYS.control, "4");
  await window.sees("No calls yet");
  await window.look("activity-empty");

  await agent.call("list_projects");
  for (let number = 0; number < 230; number++) await agent.call("get_issue", { number });
  await agent.call("delete_issue", { number: 7 });
  await agent.call("search_issues", { words: "checkout" });
  await window.sees("search_issues");
  await window.sees("233 calls");
  await window.look("activity");

  // The first call is on the second page.
  await expect
    .poll(async () => {
      await window.run(() => document.querySelector("[role=table]")?.parentElement?.scrollTo(0, 1e6));
      return window.text();
    })
    .toContain("list_projects");
  await agent.call("search_issues");
  await window.sees("Show what is new");

  await window.type("Search tools and methods", "ISSUE");
  await expect.poll(() => window.run(() => document.querySelector("mark")?.textContent)).toBe("issue");
  await window.choose("Decision", "Denied");
  await window.sees("delete_issue");
  await window.click("Export");
  await window.click("CSV");
  await window.sees("Exported.");
  const file = readdirSync(desktop.home.user).find((name) => name.endsWith(".csv")) ?? "";
  expect(readFileSync(join(desktop.home.user, file), "utf8").trim().split("\n")).toEqual([
    expect.stringContaining("decision"),
    expect.stringContaining("delete_issue"),
  ]);

  await window.click("delete_issue");
  await window.sees('"number": 7');
  await window.look("activity-call");
  await window.click("Go to the rule");
  expect(await window.value("Search tools")).toBe("delete_issue");
});

test("Settings saves the profile and the retention, and tests a judge", async () => {
  const { desktop, api } = await withTracker();
  const window = await desktop.open();
  await window.click("Settings");
  await window.type("Email", "owner@example.com");
  await window.click("Add attribute");
  await window.type("Name of the attribute", "team");
  await window.type("Value", "web");
  await window.click("Save profile");
  await window.sees("Saved your profile.");
  await window.look("settings");
  await window.click("7 days");
  await window.click("Delete older activity");
  await expect
    .poll(() => api.get<SettingsView>("/api/settings"))
    .toMatchObject({
      retention_days: 7,
      profile: { email: "owner@example.com", attributes: { team: "web" } },
    });

  await window.type("OpenAI-compatible endpoint", "https://models.example.com/v1");
  await window.sees("Arguments would leave this computer");
  await window.type("OpenAI-compatible endpoint", await startLaxModel());
  await window.type("Model", "lax");
  await window.click("Test and switch on");
  await window.sees("lax did not pass");
  await window.look("judge");
});

test("long and non-Latin names fit the smallest window", async () => {
  const long = "reconcile_quarterly_invoices_against_purchase_orders_and_notify_every_approver_by_email";
  const tools = [...TRACKER_TOOLS, tool(long, { description: "請求書を照合します。".repeat(20) })];
  const [desktop, server] = [await Desktop.withVault(), await startTracker(tools)];
  const [name, agent] = [
    "accounts-payable-europe-and-asia",
    "経理ボット@/home/owner/projects/finance/2027/reconciliation",
  ];
  await desktop.add(server.url, name, {
    label: "حساب الشركة الرئيسي · 東京支社の共有アカウント · Buchhaltung",
  });
  await desktop.home.api.post("/api/attach", { agent, connections: [name], start: "runtime_asks" });
  await desktop.home.api.post(`/api/connections/${name}/call`, { tool: long, agent });
  const window = await desktop.open();
  await desktop.xdotool("windowsize", "--sync", await desktop.titled("Lanyard"), "800", "560");

  const stops = [
    ["Connections", name],
    [name, "Added"],
    ["Tools", "add_comment"],
    ["Rules", "No rules yet"],
    ["Agents", "経理ボット"],
    ["Settings", "Keep activity for"],
    ["Activity", long],
  ] as const;
  for (const [control, text] of stops) {
    await window.click(control);
    await window.sees(text);
    await window.look(`small-${control === name ? "overview" : control.toLowerCase()}`);
  }
  expect(await window.run(() => [innerWidth, innerHeight])).toEqual([800, 560]);
});
