import { join } from "node:path";
import { expect, test } from "vitest";
import { startOidc } from "../servers/oidc.ts";
import { Desktop } from "./support/desktop.ts";

test("Settings saves a backup, restores it, and moves its sign-ins here", { timeout: 180_000 }, async () => {
  const [desktop, server] = [await Desktop.withVault(), await startOidc()];
  await desktop.add(server.url, "notes");
  const file = join(desktop.home.user, "lanyard.backup");
  const window = await desktop.open();
  await window.click("Settings");
  await window.click("Back up…");
  await window.type("File", file);
  await window.type("New passphrase", desktop.home.passphrase);
  await window.type("The same again", desktop.home.passphrase);
  await window.look("back-up");
  await window.click("Save the backup");
  await window.sees("The backup is saved.");

  await window.click("Restore a backup…");
  await window.type("The backup's full path", file);
  await window.type("The backup's passphrase", desktop.home.passphrase);
  await window.look("restore");
  await window.click("Restore");
  await window.sees("This vault was restored, and is paused");
  await window.look("restored");
  expect((await desktop.connection("notes")).status).toBe("expired");

  await window.click("Move here");
  await window.loses("This vault was restored");
  expect((await desktop.connection("notes")).status).toBe("active");
});
