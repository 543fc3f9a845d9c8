import { describe, expect } from "vitest";
import {
  anonymously,
  json,
  NOT_FOUND,
  page,
  type Quirks,
  redirect,
  typed,
  wantsHeader,
  when,
} from "../../servers/misbehaving/index.ts";
import { connects, home, onceAdded, refuses, sent } from "./rows.ts";

/** The metadata is where only a correctly read challenge leads. */
function spelled(spell: (url: string) => string | string[], header = "www-authenticate"): Quirks {
  return { resourceMetadataPath: "/meta/data", challenge: (url) => ({ [header]: spell(url) }) };
}

describe("a challenge", () => {
  connects({
    "with two metadata addresses, of which the first is missing": spelled(
      (url) =>
        `Bearer realm="OAuth", resource_metadata="${url}-gone", error="invalid_token", resource_metadata="${url}"`,
    ),
    "with two metadata addresses, of which the first describes another resource": {
      ...spelled((url) => `Bearer resource_metadata="${url}-other", resource_metadata="${url}"`),
      other: (_, __, server) =>
        json(200, { ...server.resourceMetadata(), resource: `${server.issuerOrigin}/mcp` }),
    },
    "with spaces around the equals sign": spelled((url) => `Bearer resource_metadata = "${url}"`),
    "in single quotes": spelled((url) => `Bearer realm='a, b', resource_metadata='${url}'`),
    "with no quotes": spelled((url) => `Bearer resource_metadata=${url}, error=invalid_token`),
    "with no quotes and an equals sign in the value": spelled((url) => `Bearer resource_metadata=${url}?v=2`),
    "with no commas": spelled((url) => `Bearer realm="mcp" resource_metadata="${url}"`),
    "with semicolons": spelled((url) => `Bearer realm=mcp; resource_metadata=${url}; error=invalid_token`),
    "in other letter cases": spelled((url) => `bEARER Resource_Metadata="${url}"`),
    "with a relative address": spelled(() => `Bearer resource_metadata="/meta/data"`),
    "with no scheme word": spelled((url) => `resource_metadata="${url}"`),
    "that is a bare URL": spelled((url) => url),
    "that is a scheme word and a bare URL": spelled((url) => `Bearer ${url}`),
    "with bytes outside ASCII": spelled((url) => `Bearer realm="caf\xe9", resource_metadata="${url}"`),
    "that a gateway renamed": spelled(
      (url) => `Bearer resource_metadata="${url}"`,
      "x-amzn-remapped-www-authenticate",
    ),
    "after another scheme in one header": spelled(
      (url) => `Negotiate YWJj==, Basic realm="x", Bearer resource_metadata="${url}"`,
    ),
    "in the second of two headers": spelled((url) => [
      `Basic realm="x"`,
      `Bearer resource_metadata="${url}"`,
    ]),
    "whose description quotes a decoy": {
      ...spelled(
        (url) =>
          `Bearer error_description="try resource_metadata=\\"${url}-decoy\\", scope=\\"all\\"", resource_metadata="${url}"`,
      ),
      check(server) {
        expect(server.seen("other").filter(({ url }) => url.pathname.includes("decoy"))).toEqual([]);
        expect(sent(server, "authorize", "scope")).not.toContain("all");
      },
    },
    "that cannot be read": { challenge: () => ({ "www-authenticate": `Bearer ,,= "unclosed \\` }) },
    "that is absent": { challenge: () => ({}) },
    "whose address is missing, while the well-known one is there": {
      challenge: (url) => ({ "www-authenticate": `Bearer resource_metadata="${url}/gone"` }),
    },
    "whose address is refused by the guard, while the well-known one is there": {
      challenge: () => ({ "www-authenticate": `Bearer resource_metadata="file:///meta/data"` }),
    },
  });
});

describe("the first request", () => {
  const isAnonymous = ({ headers }: { headers: { authorization?: string } }) => !headers.authorization;

  connects({
    "gets the challenge only by POST": {
      ...spelled((url) => `Bearer resource_metadata="${url}"`),
      mcp: when(({ method }) => method !== "POST", { status: 405 }),
      check: (server) =>
        expect(server.seen("mcp")[0]?.headers.accept).toMatch(/application\/json.*text\/event-stream/),
    },
    "gets the challenge only by GET": {
      ...spelled((url) => `Bearer resource_metadata="${url}"`),
      mcp: when((request) => request.method === "POST" && isAnonymous(request), { status: 405 }),
    },
    "gets the challenge only from the handshake": {
      ...spelled((url) => `Bearer resource_metadata="${url}"`),
      mcp: when(({ json }) => json.method === "server/discover", typed(400, "text/plain", "Bad request")),
    },
    "gets the challenge under a 403": {
      ...spelled((url) => `Bearer resource_metadata="${url}"`),
      mcp: when(isAnonymous, (_, usual) => ({ ...usual(), status: 403 })),
    },
    "gets a 400 with no challenge": { mcp: when(isAnonymous, json(400, { message: "No token" })) },
    "gets a 404 with no challenge": { mcp: when(isAnonymous, NOT_FOUND) },
    "gets a 500 with no challenge": { mcp: when(isAnonymous, page(500)) },
    "is sent to a sign-in page": { mcp: when(isAnonymous, redirect(302, "/login")) },
    "finds the path's metadata before the root's, which names another issuer": {
      challenge: () => ({}),
      other: (_, __, { origin }) =>
        json(200, { resource: origin, authorization_servers: [`${origin}/other`] }),
    },
  });
});

describe("a server that asks for a token only at a call", () => {
  const openUntilCalled: Quirks = { mcp: when(({ json }) => json.method !== "tools/call", anonymously) };

  onceAdded({
    "is offered a sign-in at once, and no tool is called to find out": {
      ...openUntilCalled,
      async check(server, account) {
        expect(account.added).toMatchObject({ sign_in: "oauth", status: "pending" });
        await account.signIn();
        expect(server.seen("mcp").map(({ json }) => json.method)).not.toContain("tools/call");
        expect(await account.call()).toBe("account-1");
      },
    },
    "is signed in to from that call's challenge, where nothing else leads to its metadata": {
      ...openUntilCalled,
      resourceMetadataPath: "/.well-known/oauth-protected-resource/whoami",
      async check(_, account) {
        expect(await account.callFails()).toMatchObject({
          error: "sign_in_needed",
          fix: { kind: "connect" },
        });
        await account.signIn();
        expect(await account.call()).toBe("account-1");
      },
    },
  });
});

describe("a server without OAuth", () => {
  refuses({
    "that answers a bare 401 is offered a token field": {
      ...wantsHeader("x-api-key", "the-key"),
      says: /token|key/,
      fix: "enter_token",
      fixedBy: () => ({ sign_in: "api_key", token: "the-key" }),
    },
    "that answers a 403 in JSON is offered a token field": {
      mcp: (request, ...rest) =>
        request.headers.authorization
          ? anonymously(request, ...rest)
          : json(403, { error: "API key required" }),
      resourceMetadata: () => NOT_FOUND,
      says: /token|key/,
      fix: "enter_token",
      fixedBy: () => ({ token: "the-key" }),
    },
  });

  connects({
    "works by the key in its path, though the host's root has metadata for another endpoint": {
      path: "/s/Zm9vYmFyMTIzNDU2Nzg5/mcp",
      resourceMetadataPath: "/.well-known/oauth-protected-resource",
      resourceMetadata: (_, __, server) =>
        json(200, { ...server.resourceMetadata(), resource: `${server.origin}/mcp` }),
      mcp: anonymously,
      check(_, account) {
        expect(account.added.sign_in).toBe("none");
        expect(JSON.stringify(account.added)).not.toContain("Zm9vYmFy");
      },
    },
    "works with no sign-in, though its metadata leads nowhere": {
      mcp: anonymously,
      issuerMetadata: () => NOT_FOUND,
    },
    "is used with no sign-in when the owner says so, whatever its metadata offers": {
      mcp: anonymously,
      add: { sign_in: "none" },
      async check(server, account) {
        expect(await home.api.post(`${account.path}/discover`)).toMatchObject({
          sign_in: "none",
          status: "active",
        });
        expect(server.seen("register")).toEqual([]);
      },
    },
    "is used with the owner's headers, whatever its metadata offers": {
      mcp: wantsHeader("x-key", "the-key").mcp,
      add: { headers: [{ name: "X-Key", value: "the-key" }] },
      check: (server) => expect(server.seen("register")).toEqual([]),
    },
    "is used with the owner's token, whatever its metadata offers": {
      mcp: wantsHeader("authorization", "Bearer pasted-token").mcp,
      add: { token: "pasted-token" },
      check: (server) => expect(server.seen("register")).toEqual([]),
    },
  });
});
