// A real tray watcher and a real notification server. The menu is read and clicked as a panel would.
import { expect, test, vi } from "vitest";
import { type BrokerStatus, DESKTOP, output, RawAgent, Running, until } from "../support/index.ts";
import { Desktop } from "./support/desktop.ts";
import { startTracker } from "./support/tracker.ts";

vi.setConfig({ testTimeout: 180_000 });

const WATCHER = "org.kde.StatusNotifierWatcher";

test("the tray shows health and what waits, pauses and quits, with no webview alive", async () => {
  const [desktop, server] = [await Desktop.withVault(), await startTracker()];
  const { home } = desktop;
  const { env } = home;
  const gdbus = (...args: string[]) =>
    output("gdbus", [args[0] ?? "", "--session", ...args.slice(1)], { env });
  await desktop.add(server.url, "tracker");
  new Running("status-notifier-watcher", [], { env });
  const notifications = new Running("stdbuf", ["-oL", "dunst", "-print"], { env });
  await gdbus("wait", WATCHER);
  await gdbus("wait", "org.freedesktop.Notifications");

  const program = new Running(DESKTOP, ["--background", home.path], {
    env: { ...env, LANYARD_HOME: undefined },
  });
  const item = `org.kde.StatusNotifierItem-${program.child.pid}-1`;
  await gdbus("wait", "--timeout", "30", item);
  const callMenu = (method: string, ...args: string[]) =>
    gdbus("call", "-d", item, "-o", "/MenuBar", "-m", `com.canonical.dbusmenu.${method}`, ...args);
  const menu = () => callMenu("GetLayout", "0", "1", "['label']");
  const click = async (label: string) => {
    const idOf = async () => new RegExp(`\\((\\d+), \\{'label': <'${label}'>`).exec(await menu())?.[1];
    await callMenu("Event", await until(label, idOf), "clicked", "<0>", "0");
  };
  const webviews = () => desktop.pids("WebKitWebProcess");

  await expect.poll(menu).toContain("1 connection is active");
  expect(webviews()).toEqual([]);

  await click("Pause all agents");
  await expect.poll(() => home.api.get<BrokerStatus>("/api/status")).toMatchObject({ paused: true });
  await click("Resume agents");
  await expect.poll(menu).toContain("1 connection is active");

  const agent = await RawAgent.start(await home.entry("tracker", "build-bot"));
  const call = agent.call("delete_issue");
  await expect.poll(menu).toContain("1 waiting for you");
  await notifications.printed(/build-bot wants to call delete_issue on tracker/);
  const [{ id }] = await home.api.get<[{ id: string }]>("/api/approvals");
  await home.api.post(`/api/approvals/${id}/deny`);
  await call;

  await click("Open Lanyard");
  const window = await until("the window", () => desktop.titled("Lanyard"));
  await until("its webview", () => webviews().length > 0);
  await desktop.xdotool("windowactivate", "--sync", window, "key", "alt+F4");
  await until("the webview to end", () => webviews().length === 0, 60_000);
  expect(program.hasEnded).toBe(false);

  // It may end before it answers.
  await click("Quit").catch(() => undefined);
  await until("the program to end", () => program.child.exitCode === 0);
});
