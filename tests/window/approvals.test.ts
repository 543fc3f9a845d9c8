import { expect, test, vi } from "vitest";
import { type Approval, RawAgent, Running, textOf, until } from "../support/index.ts";
import { Desktop } from "./support/desktop.ts";
import { startTracker } from "./support/tracker.ts";
import { KEYS } from "./support/window.ts";

vi.setConfig({ testTimeout: 180_000 });

const PROMPT = "Lanyard is waiting for you";

async function start() {
  const [desktop, server] = [await Desktop.withVault(), await startTracker()];
  await desktop.add(server.url, "tracker", { label: "Work" });
  const agent = await RawAgent.start(await desktop.home.entry("tracker", "build-bot"));
  const held = (count: number) =>
    until(`${count} held calls`, async () => {
      const approvals = await desktop.home.api.get<Approval[]>("/api/approvals");
      return approvals.length === count && approvals;
    });
  return { desktop, server, agent, held };
}

test("the prompt approves, denies, and makes a rule for chosen values", async () => {
  const { desktop, server, agent, held } = await start();
  // While something listens as a window, the broker starts none, and WebDriver can.
  await desktop.home.api.events("?window=true");
  const issue = {
    repo: "acme/web",
    title: "Checkout fails on Safari",
    labels: ["bug", "支払い"],
    parent: 412,
  };
  const approved = agent.call("create_issue", issue);
  await held(1);
  const denied = agent.call("delete_project", { name: "<b>web</b>\u202Egnp.exe\u001b[2J" });
  await held(2);
  const prompt = await desktop.open("--waiting");

  await prompt.sees("build-bot wants to call create_issue on tracker");
  await prompt.sees("repo acme/web title Checkout fails on Safari labels.0 bug labels.1 支払い parent 412");
  expect(await desktop.titled("Lanyard")).toBe("");
  await prompt.look("prompt");
  expect(server.calls).toHaveLength(0);
  await prompt.click("Allow once");
  expect(JSON.parse(textOf((await approved).result))).toEqual(issue);

  const ruled = agent.call("create_issue", { repo: "acme/web", title: "Second" });
  await held(2);
  await prompt.sees("<b>web</b>\\u{202e}gnp.exe\\u{1b}[2J");
  await prompt.type("Note for the agent", "Archive it instead");
  await prompt.click("Deny");
  expect((await denied).result).toMatchObject({ isError: true });
  expect(textOf((await denied).result)).toContain("Archive it instead");

  void agent.call("create_issue", { repo: "acme/payroll", title: "Other" }).catch(() => undefined);
  await held(2);
  await prompt.sees("title Second");
  await prompt.choose("Allow for how long", "Always for these values");
  await prompt.click("repo");
  await prompt.sees('build-bot may call create_issue on tracker whenever repo is "acme/web".');
  await prompt.look("prompt-rule");
  await prompt.click("Allow");
  expect((await ruled).result?.isError).toBeUndefined();

  const matching = await agent.call("create_issue", { repo: "acme/web", title: "Third" });
  expect(textOf(matching.result)).toContain("Third");
  void agent.call("create_issue", { repo: "acme/api", title: "Fourth" }).catch(() => undefined);
  expect((await held(2)).map((it) => it.arguments).join()).toMatch(/acme\/payroll.*acme\/api/);
  expect(server.calls).toHaveLength(3);

  // The prompt's page can do nothing else with the owner's proof.
  const request = { id: "1", method: "DELETE", path: "/api/connections/tracker", body: "null" };
  expect(await prompt.refusalOf("request", request)).toContain("only answers what waits");
  expect(await prompt.refusalOf("open_link", { link: server.url })).toContain("not allowed");
});

test("the broker starts the prompt, which takes no focus and goes when it is answered", async () => {
  const { desktop, server, agent, held } = await start();
  new Running("display", ["-title", "Editor", "-size", "200x100", "xc:white"], { env: desktop.home.env });
  const editor = await until("the editor", () => desktop.titled("Editor"));
  await desktop.xdotool("windowactivate", "--sync", editor);

  const call = agent.call("delete_issue", { number: 7 });
  const prompt = await until("the prompt", () => desktop.titled(PROMPT));
  await desktop.xdotool("sleep", "3", "key", "Tab", "Tab", "Tab", "Return");
  expect(await desktop.xdotool("getactivewindow")).toBe(editor);
  expect(await desktop.titled("Lanyard")).toBe("");
  await held(1);

  await until("Escape to deny", async () => {
    await desktop.xdotool("windowactivate", prompt, "sleep", "0.3", "key", "Escape");
    return !(await desktop.titled(PROMPT));
  });
  expect((await call).result).toMatchObject({ isError: true });
  expect(server.calls).toEqual([]);
});

test("the Approvals page answers a held call", async () => {
  const { desktop, server, agent } = await start();
  const window = await desktop.open();
  await window.click("Approvals");
  await window.sees("Nothing is waiting");
  await window.look("approvals-empty");

  const call = agent.call("add_comment", {
    number: 7,
    body: "First line.\n\n".padEnd(90, "\n") + "Last line.",
  });
  await window.sees("build-bot wants to call add_comment");
  await window.sees("There is more below");
  await window.look("approvals");
  await window.press(KEYS.enter);
  expect(server.calls).toEqual([]);
  await window.click("Allow once");
  expect(textOf((await call).result)).toContain("First line.");
  await window.sees("Nothing is waiting");
});

test("the window confirms a command where the vault has no passphrase", async () => {
  const [desktop, server] = [await Desktop.start(), await startTracker()];
  const window = await desktop.open();
  await window.sees("Connect your first server");
  const add = () =>
    desktop.home.run(["add", server.url, "--allow-private"], { env: { LANYARD_PASSPHRASE_FILE: undefined } });

  const refused = add();
  await window.click("Approvals");
  await window.sees("asks you to confirm a change");
  await window.look("confirmation");
  await window.click("Refuse");
  expect((await refused).code).not.toBe(0);
  expect(server.requests).toEqual([]);

  await window.sees("Nothing is waiting");
  const confirmed = add();
  await window.click("Confirm");
  expect(await confirmed).toMatchObject({ code: 0 });
});
