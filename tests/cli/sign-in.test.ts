// What the command line adds to signing in: pasting back, and secrets that are never arguments.
import { expect, test } from "vitest";
import { Misbehaving, wantsHeader } from "../servers/misbehaving/index.ts";
import { type ConnectionDetail, Home, visit } from "../support/index.ts";

async function startSignIn(input?: string) {
  const [home, server] = [await Home.open(), await Misbehaving.start()];
  const args = ["add", server.url, "--allow-private", "--name", "notes", "--no-browser", "--json"];
  const add = home.start(args, { input });
  const [link] = await add.printed(/^http\S+\/authorize\?\S+$/m);
  return { home, add, finalUrl: (await visit(link, /\/callback\?/)).url };
}

test("the final URL can be pasted back, also after a slip", async () => {
  const { home, add, finalUrl } = await startSignIn();
  add.child.stdin.write("\nnot the URL\n");
  await add.printed(/That did not finish the sign-in/);
  add.child.stdin.write(` "${finalUrl}"\r\n`);
  expect(JSON.parse((await add.ended).stdout)).toMatchObject({ status: "active", tools: 2 });
  expect(home.browser.links).toEqual([]);
});

test("the end of input keeps waiting, and another command can finish the sign-in", async () => {
  const { home, add, finalUrl } = await startSignIn("");
  expect(await home.json(["callback"], { input: finalUrl })).toMatchObject({ status: "active" });
  expect((await add.ended).code).toBe(0);
});

test("a sign-in that is declined, or given up elsewhere, ends the waiting command", async () => {
  const declined = await startSignIn();
  declined.add.child.stdin.write(`${declined.finalUrl.replace(/code=[^&]+/, "error=access_denied")}\n`);
  const { code, stdout, stderr } = await declined.add.ended;
  expect([code, stdout]).toEqual([1, ""]);
  expect(stderr).toContain('"error":"sign_in_declined"');

  const { home, add } = await startSignIn();
  await home.json(["connect", "notes", "--cancel"]);
  expect((await add.ended).code).not.toBe(0);
});

test("a token and a header's value come from standard input, a line each", async () => {
  const [home, server] = [new Home(), await Misbehaving.start(wantsHeader("authorization", "Bearer one"))];
  const flags = [
    "--allow-private",
    "--name",
    "keys",
    "--header",
    "X-Key",
    "--header",
    "X-Team: web",
    "--bearer",
  ];
  await home.json(["add", ` "${server.url}" `, ...flags], { input: "\uFEFFBearer one\r\ntwo\r\n" });
  expect(server.seen("mcp").at(-1)?.headers).toMatchObject({ "x-key": "two", "x-team": "web" });

  Object.assign(server.quirks, wantsHeader("authorization", "Bearer three"));
  const edit = ["edit", "keys", "--bearer", "--remove-header", "X-Key"];
  expect((await home.json<ConnectionDetail>(edit, { input: "three" })).header_names).toHaveLength(1);
  expect((await home.run(["call", "keys", "whoami"])).stdout).toBe("key-holder\n");
});

test("a header's value as an argument gets a warning where its name says that it is a secret", async () => {
  const [home, server] = [new Home(), await Misbehaving.start(wantsHeader("x-api-key", "s3cret"))];
  const headers = ["--header", "X-Team: web", "--header", "X-API-Key: s3cret"];
  const { code, stderr } = await home.run(["add", server.url, "--allow-private", ...headers]);
  expect([code, stderr.match(/--header [\w-]+/g)]).toEqual([0, ["--header X-API-Key"]]);
  expect(stderr).not.toContain("s3cret");
});

test.for([["--bearer", "s3cret"], ["--api-key=s3cret"], ["--client-id", "a", "--client-secret", "s3cret"]])(
  "a secret as an argument is refused, and not repeated: %s",
  async (flags) => {
    const { code, stderr } = await new Home().run(["add", "127.0.0.1:1/mcp", ...flags]);
    expect(code).toBe(2);
    expect(stderr).toContain("takes no value");
    expect(stderr).not.toContain("s3cret");
  },
);
