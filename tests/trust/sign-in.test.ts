// What a server's metadata, redirects and callbacks cannot make Lanyard do.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sharedHome } from "../relay/lend.ts";
import {
  Misbehaving,
  NOT_FOUND,
  redirect,
  type Route,
  when,
  withFields,
} from "../servers/misbehaving/index.ts";
import { Account } from "../sign-in/account.ts";
import { Home, Keyring, visit } from "../support/index.ts";
import { keyOf, query } from "./stored.ts";

const home = sharedHome();

test("the browser gets the link as its one argument, and no shell reads it", async () => {
  const tenant = "$(touch${IFS}ran);`touch${IFS}ran`|'\"& touch ran";
  const issuerMetadata = withFields(({ issuerOrigin }) => ({
    authorization_endpoint: `${issuerOrigin}/authorize?tenant=${tenant}`,
  }));
  const [server, own] = [await Misbehaving.start({ issuerMetadata }), new Home()];
  const { program } = own.browser;
  writeFileSync(program, readFileSync(program, "utf8").replace("\n", '\necho $# > "$0.count"\n'));
  await own.json(["add", server.url, "--allow-private"]);
  expect(readFileSync(`${program}.count`, "utf8")).toBe("1\n");
  expect(own.browser.links.map((link) => new URL(link).searchParams.get("tenant"))).toEqual([
    tenant.split("&")[0],
  ]);
  expect(existsSync(join(own.user, "ran"))).toBe(false);
});

test.each<Route>(["resourceMetadata", "issuerMetadata", "register", "token", "revoke"])(
  "a redirect is not followed from %s, even on its own origin",
  async (route) => {
    for (const status of [302, 307]) {
      const server = await Misbehaving.start({ [route]: () => redirect(status, "/moved") });
      const account = await Account.add(home(), server.url).catch(() => undefined);
      await account?.trySignIn();
      if (account) await home().api.ok("DELETE", account.path);
      expect(server.seen(route)).not.toEqual([]);
      expect(server.requests.map(({ url }) => url.pathname)).not.toContain("/moved");
    }
  },
);

test.each([301, 302, 303])("the MCP URL does not move by a %i", async (status) => {
  const server = await Misbehaving.start({
    path: "/moved",
    resourceMetadata: () => NOT_FOUND,
    other: when(({ url }) => url.pathname === "/mcp", redirect(status, "/moved")),
  });
  await Account.refused(home(), `${server.origin}/mcp`, { token: "the-token" });
  expect(server.requests.map(({ url }) => url.pathname)).toContain("/mcp");
  expect(server.seen("mcp")).toEqual([]);
});

test("a callback that comes after its time is refused", async () => {
  const [server, keyring] = [await Misbehaving.start(), await Keyring.start()];
  const own = await Home.open(keyring.env);
  const [late, punctual] = [await Account.add(own, server.url), await Account.add(own, server.url)];
  const callback = async (account: Account) => ({
    url: (await visit((await account.link()).link, /\/callback\?/)).url,
  });
  const [first, second] = [await callback(late), await callback(punctual)];
  await own.json(["broker", "stop"]);
  const expiry = "'$.sign_in.oauth.consents[0].expires_at'";
  const age = `json_replace(json, ${expiry}, json ->> ${expiry} - 15 * 60 * 1000)`;
  const where = `kind = 'connection' AND key = '${late.added.id}'`;
  await query(own, await keyOf(own, keyring), `UPDATE records SET json = ${age} WHERE ${where}`);
  await own.json(["unlock"]);
  expect((await own.api.fails("POST", "/api/callback", first)).error).toBe("sign_in_failed");
  expect(server.seen("token")).toEqual([]);
  expect(await own.api.post("/api/callback", second)).toMatchObject({ status: "active" });
});
