import { describe, expect } from "vitest";
import { type Misbehaving, type Quirks, withFields } from "../../servers/misbehaving/index.ts";
import { output, visit } from "../../support/index.ts";
import { Account } from "../account.ts";
import { connects, home, onceAdded, onceConnected, type Row } from "./rows.ts";

const advertised: Quirks = {
  issuerMetadata: withFields({ authorization_response_iss_parameter_supported: true }),
};

const answers = (fields: (server: Misbehaving) => Record<string, string>): Quirks => ({
  authorize: ({ params }, _, server) => server.issuer.callBack(params, fields(server)),
});

/** Where the issuer sends the browser, before it gets there. */
async function callbackOf(account: Account): Promise<URL> {
  return new URL((await visit((await account.link()).link, /\/callback\?/)).url);
}

describe("iss", () => {
  const sends = (iss: (server: Misbehaving) => string): Row => ({
    add: (server) => ((server.issuer.iss = iss(server)), {}),
  });
  const isRefused = {
    async check(server: Misbehaving, account: Account) {
      const failure = await account.trySignIn();
      expect(failure?.error).toBe("sign_in_failed");
      expect(JSON.stringify(failure)).not.toContain("Call this number");
      expect(server.seen("token")).toEqual([]);
    },
  };

  connects({
    "is advertised and sent": { ...advertised, ...sends(({ issuerName }) => issuerName) },
    "is sent without being advertised": sends(({ issuerName }) => issuerName),
  });

  onceAdded({
    "is advertised but absent": { ...advertised, ...isRefused },
    "names another issuer": { ...sends(({ origin }) => origin), ...isRefused },
    "differs by a slash": { ...sends(({ issuerName }) => `${issuerName}/`), ...isRefused },
    "names another issuer in an error, whose words are not shown": {
      ...answers(({ origin }) => ({
        iss: origin,
        error: "access_denied",
        error_description: "Call this number",
      })),
      ...isRefused,
    },
  });
});

describe("a callback", () => {
  onceAdded({
    "with access_denied means that the owner declined": {
      ...answers(() => ({ error: "access_denied" })),
      async check(_, account) {
        expect((await account.trySignIn())?.error).toBe("sign_in_declined");
        expect(await account.show()).toMatchObject({ status: "pending", signing_in: null });
      },
    },
    "with any other error is the issuer's failure, in its words": {
      ...answers(() => ({ error: "invalid_request", error_description: "Missing tenant" })),
      check: async (_, account) =>
        expect(await account.trySignIn()).toMatchObject({
          error: "sign_in_failed",
          detail: expect.stringContaining("Missing tenant"),
        }),
    },
    "shows the issuer's words as text": {
      async check(_, account) {
        const url = await callbackOf(account);
        url.searchParams.delete("code");
        url.searchParams.set("error", "<script>alert(1)</script>");
        expect((await visit(url.href)).text).not.toContain("<script>");
      },
    },
    "is awaited on both loopback addresses and on no other": {
      async check(_, account) {
        const { port } = await callbackOf(account);
        const bound = (await output("ss", ["-Hltn", `sport = :${port}`])).match(
          new RegExp(`\\S+(?=:${port}\\s)`, "g"),
        );
        const hasIpv6 = (await output("ip", ["address", "show", "lo"])).includes("::1/");
        expect(bound?.sort()).toEqual(hasIpv6 ? ["127.0.0.1", "[::1]"] : ["127.0.0.1"]);
      },
    },
    "is still awaited after stray requests": {
      async check(server, account) {
        const url = await callbackOf(account);
        for (const stray of [
          "/favicon.ico",
          "/callback",
          "/callback?code=x&state=wrong",
          "/callback?error=access_denied",
        ]) {
          expect((await visit(url.origin + stray)).status).toBeGreaterThanOrEqual(400);
        }
        expect(server.seen("token")).toEqual([]);
        expect((await visit(url.href)).status).toBe(200);
        await expect.poll(() => account.call()).toBe("account-1");
      },
    },
    "works once, even when it arrives twice at the same time": {
      async check(server, account) {
        const { href: url } = await callbackOf(account);
        await Promise.all([1, 2].map(() => home.api.send("POST", "/api/callback", { url })));
        await home.api.fails("POST", "/api/callback", { url });
        expect(server.seen("token")).toHaveLength(1);
        expect(await account.call()).toBe("account-1");
      },
    },
    "of an earlier link still works after a second link was made": {
      async check(_, account) {
        const [first] = [await callbackOf(account), await callbackOf(account)];
        await home.api.post("/api/callback", { url: first.href });
        expect(await account.call()).toBe("account-1");
      },
    },
    "is refused once the sign-in was given up": {
      async check(server, account) {
        const { href: url } = await callbackOf(account);
        await home.api.ok("DELETE", `${account.path}/connect`);
        await home.api.fails("POST", "/api/callback", { url });
        expect(server.seen("token")).toEqual([]);
      },
    },
    "is still awaited after the broker has restarted": {
      async check(_, account) {
        const url = await callbackOf(account);
        await home.restartBroker();
        expect((await visit(url.href)).status).toBe(200);
        await expect.poll(() => account.call()).toBe("account-1");
      },
    },
    "reaches its own connection while another waits too": {
      async check(server, first) {
        const second = await Account.add(home, server.url);
        const [one, two] = [await callbackOf(first), await callbackOf(second)];
        for (const url of [two, one]) await home.api.post("/api/callback", { url: url.href });
        expect([await first.call(), await second.call()]).toEqual(["account-2", "account-1"]);
      },
    },
  });
});

describe("a second account on one server", () => {
  onceConnected({
    "has a client of its own, so its sign-in and its removal leave the first alone": {
      async check(server, first) {
        const second = await Account.connected(home, server.url);
        expect(server.issuer.clients.size).toBe(2);
        expect(await second.call()).toBe("account-2");
        await home.api.ok("DELETE", second.path);
        server.issuer.dropAccessTokens();
        expect(await first.call()).toBe("account-1");
      },
    },
  });
});
