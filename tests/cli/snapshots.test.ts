// What a person sees, command by command, in a clean home.
import { expect, test } from "vitest";
import { Misbehaving, NOT_FOUND, page, withFields } from "../servers/misbehaving/index.ts";
import { Home } from "../support/index.ts";
import { openShop } from "./shop.ts";
import { Transcript } from "./transcript.ts";

const matches = (text: string, name: string) => expect(text).toMatchFileSnapshot(`snapshots/${name}.txt`);

test("a home with nothing in it", async () => {
  const shell = new Transcript(new Home());
  await shell.runEach("broker status", "broker stop", "inspect", "list", "list --json", "approvals", "log");
  await shell.runEach("attachments", "show linear", "presets linaer", "broker stop");
  await matches(shell.text, "empty");
});

test("a connection's life", async () => {
  const [server, shell] = [await Misbehaving.start(), new Transcript(new Home())];
  await shell.run(`add ${server.url} --allow-private --name notes --label work --no-connect`);
  await shell.runEach(
    "list",
    "connect NOTES",
    "test notes",
    "call notes whoami",
    "show ntoes",
    "revoke notes",
  );
  await shell.runEach("list", "call notes whoami", "remove notes", "list");
  await matches(shell.text, "life");
});

test("a failure names the flag that gets past it", async () => {
  const shell = new Transcript(await Home.open());
  await shell.run(`add ${(await Misbehaving.start()).url}`);
  for (const quirks of [
    { issuerMetadata: withFields({ registration_endpoint: undefined }) },
    { issuerMetadata: withFields({ code_challenge_methods_supported: undefined }) },
    { resourceMetadata: () => NOT_FOUND },
  ]) {
    await shell.run(`add ${(await Misbehaving.start(quirks)).url} --allow-private`);
  }
  await shell.run(`test ${(await Misbehaving.start({ mcp: () => page(403) })).url} --allow-private`);
  await matches(shell.text, "failures");
});

test("browsing the catalogue, and reviewing a change", async () => {
  const { home, tools } = await openShop();
  const shell = new Transcript(home);
  await shell.runEach("tools shop", "tools shop delete_order", "tools shop refnud", "catalogue shop");
  await shell.runEach("resources shop", "prompts shop", "read shop shop://terms");
  tools[1] = { ...tools[1], description: "Refunds an order, or all of them." };
  tools.push({ name: "export", inputSchema: { type: "object" } });
  await shell.runEach("tools shop --refresh", "list", "tools shop --changes");
  await shell.runEach(
    "tools shop --accept --review stale",
    "tools shop --accept --only refund",
    "tools shop --accept",
  );
  await matches(shell.text, "catalogue");
});

test("attaching, and setting policies", async () => {
  const shell = new Transcript((await openShop()).home);
  await shell.runEach(
    "attach shop --agent helper --start runtime-asks",
    "attachments",
    "policy set shop delete_* deny",
    "policy set shop refund ask --agent helper --when order.total=100 --when order.total=200 --for 1h",
    "policy set shop :resources ask --preference",
    "policy set shop refnud allow",
    "policy list shop",
    "tools shop --agent helper",
    'policy explain shop refund {"order":{"total":200}} --agent helper',
    "call shop delete_order --agent helper",
    "policy unset shop refund --agent helper",
    "policy unset shop refund --agent helper --when order.total=[100,200]",
    "pause",
    "call shop list_orders --agent helper",
    "resume",
    "detach shop --agent helper",
    "call shop list_orders --agent helper",
    "inspect",
  );
  await matches(shell.text, "policies");
});

test("arguments that make no sense", async () => {
  const shell = new Transcript((await openShop()).home);
  await shell.runEach(
    "lsit",
    "add",
    "show --json",
    "add ftp://127.0.0.1/mcp",
    "add 127.0.0.1:1/mcp --bearer",
    "add 127.0.0.1:1/mcp --ca-file missing.pem",
    "add 127.0.0.1:1/mcp --token-url http://127.0.0.1:1/token",
    "add 127.0.0.1:1/mcp --name My_Shop",
    "show ../status",
    "edit shop",
    "edit shop --ca-file /dev/null",
    'edit shop --header-injection [{"header":"X-User","source":"email"}]',
    "call shop refund {order:1}",
    "call shop refund [1]",
    "call shop refnud",
    "policy set shop refund permit",
    "policy set shop refund allow --for 5",
    "policy set shop refund deny --when order",
    "policy set shop refund deny --when order=[a,b]",
    "policy set shop refund deny --agent helper --preference",
    "approve nothing",
    "log --since 01/02/2027",
  );
  await matches(shell.text, "bad-input");
});
