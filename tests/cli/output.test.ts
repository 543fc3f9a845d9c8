// What holds for the output of every command.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Home, LANYARD, output } from "../support/index.ts";
import { openShop } from "./shop.ts";
import { Terminal } from "./terminal.ts";

test("a server's text cannot act on a terminal", async () => {
  const { home, tools, results } = await openShop();
  const text = "loud\x1b]0;title\x07\x9b2J\u202E\r";
  tools.push({ name: `x${text}`, description: text, inputSchema: { type: "object", title: text } });
  results["tools/call"] = { isError: true, content: [{ type: "text", text }] };
  results["resources/list"] = { resources: [{ uri: text, name: text }] };
  results["resources/read"] = { contents: [{ uri: text, text }] };
  results["prompts/list"] = { prompts: [{ name: text, arguments: [{ name: text }] }] };
  for (const command of [
    "tools shop --refresh --changes",
    "tools shop --json",
    "resources shop",
    "prompts shop",
    `read shop ${text}`,
    "call shop list_orders",
    "call shop list_orders --json",
    "log",
    "log --export csv",
    "inspect --json",
  ]) {
    // With colour on, since otherwise escape sequences are also stripped on the way out.
    const terminal = new Terminal(home, command.split(" "), { ...home.env, NO_COLOR: undefined });
    await terminal.exitCode();
    expect(terminal.screen, command).toContain("loud");
    for (const active of ["\x1b]", "\x07", "\x9b", "\u202E"])
      expect(terminal.screen, command).not.toContain(active);
  }
});

test.for(["--help", "man", "presets", "presets --json"])(
  "a closed pipe ends `%s` quietly",
  async (command) => {
    const running = new Home().start(command.split(" "));
    running.child.stdout.destroy();
    const { code, stderr } = await running.ended;
    // It may have written everything before the pipe closed.
    expect([0, 141]).toContain(code);
    expect(stderr).toBe("");
  },
);

test("--home and --json work on either side of the command, and --home wins", async () => {
  const [home, other] = [new Home(), new Home()];
  for (const args of [
    ["--home", other.path, "--json", "broker"],
    ["broker", "status", "--json", "--home", other.path],
  ]) {
    expect(JSON.parse((await home.run(args)).stdout)).toMatchObject({ home: other.path });
  }
  expect((await home.fails(["broker", "status"])).error).toBe("broker_unavailable");
});

test("bash completes a command's flags", async () => {
  const script = `source <("$0" completions bash); COMP_WORDS=(lanyard policy set --pre); COMP_CWORD=3
    _lanyard lanyard --pre set; echo "\${COMPREPLY[@]}"`;
  expect(await output("bash", ["-c", script, LANYARD], { env: new Home().env })).toBe("--preference\n");
});

test("there is a man page for each command", async () => {
  const home = new Home();
  await home.json(["man", "--dir", "man1"]);
  expect(readFileSync(join(home.user, "man1/lanyard-policy-set.1"), "utf8")).toContain("\\-\\-preference");
});
