// Only root can be another user for a moment, so the tests of that run only as root.
import { chmodSync, mkdirSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { lend } from "../relay/lend.ts";
import { ScriptedServer } from "../servers/scripted.ts";
import { type BrokerStatus, Home, LANYARD, NODE, output, run, Running } from "../support/index.ts";

const IS_ROOT = process.getuid?.() === 0;
const STRANGER = ["--reuid=54321", "--regid=54321", "--clear-groups"];

/** Prints what a socket answers to a line that both kinds of socket answer. */
const KNOCK = `const socket = net.connect(process.argv[1], () => {
  process.stdout.write("connected;");
  socket.write("GET /api/status HTTP/1.0\\r\\n\\r\\n");
});
socket.on("error", (failure) => failure.syscall === "connect" && console.log(failure.code));
socket.pipe(process.stdout);`;

function openUp(home: Home): string[] {
  const top = dirname(home.user);
  const paths = readdirSync(top, { recursive: true, encoding: "utf8" }).map((name) => join(top, name));
  for (const path of [top, ...paths]) chmodSync(path, 0o777);
  return paths;
}

describe.runIf(IS_ROOT)("another OS user", () => {
  test("is refused by every socket, even when the modes let anyone in", async () => {
    const home = await Home.open();
    const { name } = await lend(home, (await ScriptedServer.start()).url);
    await home.json(["attach", name, "--agent", "sandbox", "--socket"]);
    const knock = (as: string[], socket: string) => output("setpriv", [...as, NODE, "-e", KNOCK, socket]);
    for (const path of [dirname(home.user), home.user]) chmodSync(path, 0o755);
    expect(await knock(STRANGER, home.socket)).toBe("EACCES\n");

    const sockets = () => openUp(home).filter((path) => path.endsWith(".sock"));
    await expect.poll(sockets).toHaveLength(3);
    for (const socket of sockets()) {
      expect(await knock([], socket), socket).toMatch(/^connected;.+/);
      expect(await knock(STRANGER, socket), socket).toBe("connected;");
    }
  });

  test("is sent nothing through a socket that it put in the broker's place", async () => {
    const home = new Home();
    mkdirSync(dirname(home.socket), { recursive: true });
    openUp(home);
    const script = `net.createServer((socket) => {
      socket.on("close", () => console.log("got", socket.bytesRead)).on("error", () => 0).resume();
    }).listen(process.argv[1], () => console.log("listening"))`;
    const planted = new Running("setpriv", [...STRANGER, NODE, "-e", script, home.socket]);
    await planted.printed(/listening/);
    expect(await home.json(["unlock"])).toMatchObject({ vault: "open" });
    await planted.printed(/got/);
    expect(planted.stdout).not.toMatch(/got [1-9]/);
  });

  test("cannot have the owner use a home that it made", async () => {
    const home = new Home();
    openUp(home);
    await output("setpriv", [...STRANGER, "mkdir", "-p", "-m", "777", dirname(home.socket)]);
    expect((await home.fails(["unlock"])).detail).toContain("belongs to another user");
    expect(readdirSync(home.path, { recursive: true })).toEqual(["run"]);
  });
});

test("the owner's other programs cannot read the broker's memory", async () => {
  // Without its capabilities, root is a user like any other.
  const plainly = IS_ROOT ? ["--bounding-set=-all", "--inh-caps=-all"] : [];
  const home = new Home();
  const status = await output("setpriv", [...plainly, LANYARD, "broker", "--json"], { env: home.env });
  const ordinary = new Running("setpriv", [...plainly, "sh", "-c", "echo $$; read -r _"]);
  // The kernel guards this file as it does a dump or a trace, but Yama has no say in it.
  const look = (pid: unknown) => run("setpriv", [...plainly, "cat", `/proc/${String(pid)}/environ`]);
  expect((await look((await ordinary.printed(/\d+/))[0])).stdout).toContain("PATH=");
  expect((await look((JSON.parse(status) as BrokerStatus).pid)).stderr).toContain("Permission denied");
});
