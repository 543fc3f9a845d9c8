// Starting the broker when the machine is not as it should be.
import { mkdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lend } from "../relay/lend.ts";
import { ScriptedServer } from "../servers/scripted.ts";
import {
  type BrokerStatus,
  Home,
  Keyring,
  LANYARD,
  output,
  processes,
  RawAgent,
  run,
  SYSTEM_PATH,
  temporaryDirectory,
  textOf,
} from "../support/index.ts";

async function homeWithKeychain() {
  const keyring = await Keyring.start();
  const home = await Home.open(keyring.env);
  const { entry } = await lend(home, (await ScriptedServer.start()).url);
  return { keyring, home, entry };
}

test("fifty bridges that race past a dead broker's sockets start one broker", async () => {
  const { home, entry } = await homeWithKeychain();
  await home.killBroker();
  expect(statSync(home.socket).isSocket()).toBe(true);

  const calls = Array.from({ length: 50 }, async (_, n) => {
    const agent = await RawAgent.start(entry);
    return textOf((await agent.call("read", { n })).result);
  });
  expect(await Promise.all(calls)).toEqual(calls.map((_, n) => JSON.stringify({ n })));
  expect(processes().filter(({ args }) => args.includes(home.path) && args.includes("serve"))).toHaveLength(
    1,
  );
});

const lockKeychain = (keyring: Keyring) => {
  const service = ["--dest=org.freedesktop.secrets", "--object-path=/org/freedesktop/secrets"];
  const lock = [
    "--method=org.freedesktop.Secret.Service.Lock",
    "['/org/freedesktop/secrets/collection/login']",
  ];
  return output("gdbus", ["call", "--session", ...service, ...lock], {
    env: { ...keyring.env, PATH: SYSTEM_PATH },
  });
};

test.each([
  ["comes up late", (keyring: Keyring) => keyring.stopDaemon()],
  ["is locked at first", lockKeychain],
])("a keychain that %s is found, and the agent is told to list again", async (_, withhold) => {
  const { keyring, home, entry } = await homeWithKeychain();
  await home.killBroker();
  await withhold(keyring);
  const agent = await RawAgent.start(entry);
  expect((await agent.request("tools/list")).error?.message).toMatch(/locked.*unlock/s);

  await keyring.stopDaemon();
  await keyring.startDaemon();
  await agent.next(({ method }) => method === "notifications/tools/list_changed");
  expect(textOf((await agent.call("read")).result)).toBe("{}");
});

test("a lock holds against the keychain across a restart", async () => {
  const { home, entry } = await homeWithKeychain();
  await home.json(["lock"]);
  await home.json(["broker", "stop"]);
  const agent = await RawAgent.start(entry);
  expect((await agent.request("tools/list")).error?.message).toContain("locked");
  await home.json(["unlock"]);
  expect(textOf((await agent.call("read")).result)).toBe("{}");
});

test("a home whose path is too long for a socket works", async () => {
  const path = join(temporaryDirectory(), "a folder with a long name, é".repeat(5));
  const home = new Home({ LANYARD_HOME: path });
  try {
    await home.json(["add", (await ScriptedServer.start()).url, "--allow-private", "--name", "far"]);
    const agent = await RawAgent.start(await home.entry("far"));
    expect(textOf((await agent.call("read")).result)).toBe("{}");
  } finally {
    await home.json(["broker", "stop"]);
  }
});

test("a read-only home is named as the cause", async () => {
  const home = new Home();
  mkdirSync(home.path);
  const script = 'mount -t tmpfs -o ro none "$LANYARD_HOME" && exec "$0" list';
  const { code, stderr } = await run("unshare", ["-rm", "sh", "-c", script, LANYARD], { env: home.env });
  expect(code).not.toBe(0);
  expect(stderr).toMatch(/Read-only file system.*can be written/s);
});

test("the broker has none of its starter's environment, and cannot dump core", async () => {
  const home = new Home({ HTTPS_PROXY: "http://127.0.0.1:9", MARKER: "from-the-starter" });
  const { pid } = await home.json<BrokerStatus>(["broker"]);
  expect(readFileSync(`/proc/${pid}/limits`, "utf8")).toMatch(/^Max core file size +0 +0/m);
  const environment = () => readFileSync(`/proc/${pid}/environ`, "utf8");
  if (process.getuid?.() === 0) {
    expect(environment()).not.toMatch(/PROXY|MARKER|PASSPHRASE/);
  } else {
    // Only root can look into a process that cannot be traced.
    expect(environment).toThrow(/EACCES/);
  }
});
