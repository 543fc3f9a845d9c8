import { readdirSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startOidc } from "../servers/oidc.ts";
import { DESKTOP, LANYARD, sleep, until } from "../support/index.ts";
import { Desktop } from "./support/desktop.ts";
import { CODEX, RuntimeFile, shrink } from "./support/runtime-files.ts";
import { startTracker } from "./support/tracker.ts";

test(
  "uninstalling is previewed, and leaves no entry, grant, vault or broker",
  { timeout: 240_000 },
  async () => {
    const [desktop, server] = [await Desktop.withVault(), await startOidc()];
    const { home } = desktop;
    await desktop.add(server.url, "notes");
    const codex = new RuntimeFile(desktop, CODEX, '# Mine.\nmodel = "o5"\n');
    await home.json(["attach", "notes", "--agent", "codex"]);
    const autostart = join(home.user, ".config/autostart/Lanyard.desktop");
    const vaultFiles = () =>
      existsSync(home.path)
        ? readdirSync(home.path, { recursive: true }).filter((it) => it.includes("vault"))
        : [];
    const window = await desktop.open();
    await shrink(desktop);
    await window.click("Settings");
    await window.click("Start at login");
    await expect.poll(() => existsSync(autostart)).toBe(true);

    await window.click("Uninstall…");
    await window.sees("[mcp_servers.notes]");
    await window.click("Revoke the grants");
    await window.click("Delete the vault and its key");
    await window.look("uninstall");
    expect(codex.text).not.toBe(codex.original);
    expect(vaultFiles()).not.toEqual([]);
    await window.click("Uninstall");
    await window.sees("Lanyard is uninstalled");
    await window.look("uninstalled");

    // Longer than the window waits before it starts a stopped broker.
    await sleep(5000);
    expect(desktop.pids(LANYARD)).toEqual([]);
    expect([codex.text, vaultFiles(), existsSync(autostart)]).toEqual([codex.original, [], false]);
    expect(server.counts.revocations).toBeGreaterThan(0);
    // The driver loses the window before it can answer.
    await window.click("Quit").catch(() => undefined);
    await until("the program to end", () => desktop.pids(DESKTOP).length === 0);
  },
);

test(
  "without the passphrase nothing is uninstalled, and the window carries on",
  { timeout: 240_000 },
  async () => {
    const desktop = await Desktop.withVault();
    await desktop.add((await startTracker()).url, "tracker");
    const codex = new RuntimeFile(desktop, CODEX, "");
    await desktop.home.json(["attach", "tracker", "--agent", "codex"]);
    await desktop.keyring.secretTool("clear", "service", "lanyard");
    const window = await desktop.open();
    await window.click("Settings");
    await window.click("Uninstall…");
    await window.click("Uninstall");
    await window.sees("Confirm that it's you");
    await window.look("uninstall-passphrase");
    await window.click("Cancel");
    await window.sees("Keep activity for");
    expect(codex.text).toContain("[mcp_servers.tracker]");

    await desktop.home.killBroker();
    await until("the window to start the broker again", () => desktop.pids(LANYARD).length > 0);
  },
);
