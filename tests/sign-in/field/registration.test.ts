import { createServer } from "node:http";
import { describe, expect } from "vitest";
import {
  type Answer,
  json,
  type Misbehaving,
  oauthError,
  page,
  type Quirks,
  redirect,
  REFUSES_SCHEME_AT_AUTHORIZE,
  typed,
  when,
  withFields,
} from "../../servers/misbehaving/index.ts";
import { listen, visit } from "../../support/index.ts";
import { Account } from "../account.ts";
import { connects, home, onceAdded, onceConnected, ownApp, refuses, type Row, sent } from "./rows.ts";

const LOCALHOST = /^http:\/\/localhost:\d+\/callback$/;
const LITERAL = /^http:\/\/127\.0\.0\.1:\d+\/callback$/;

/** From the window, it ends up with this redirect URI, and a later sign-in goes straight to it. */
const endsUpAt = (form: RegExp): Row => ({
  add: { deep_link: true },
  async check(server, account) {
    expect(sent(server, "token", "redirect_uri")[0]).toMatch(form);
    for (const { json } of server.seen("register")) expect(json.redirect_uris).toHaveLength(1);
    server.requests.length = 0;
    await account.signIn({ deep_link: true });
    for (const uri of sent(server, "authorize", "redirect_uri")) expect(uri).toMatch(form);
    expect(server.seen("register")).toEqual([]);
  },
});

describe("the redirect URI", () => {
  const notRegistered = (form: RegExp, answer: Answer): Quirks => ({
    register: when(({ body }) => form.test(body), answer),
  });
  const notAuthorized = (form: RegExp, answer: Answer): Quirks => ({
    authorize: when(({ params }) => form.test(params.get("redirect_uri") ?? ""), answer),
  });

  connects({
    "is the deep link where the server takes it": endsUpAt(/^lanyard:\/\/oauth\/callback$/),
    "falls back when registration refuses the scheme": {
      ...notRegistered(/lanyard:/, oauthError("invalid_client_metadata")),
      ...endsUpAt(LOCALHOST),
    },
    "falls back when registration refuses it in a shape of its own": {
      ...notRegistered(/lanyard:/, json(400, { code: "invalid_redirect_uri", data: { status: 400 } })),
      ...endsUpAt(LOCALHOST),
    },
    "falls back when registration redirects to a page": {
      ...notRegistered(/lanyard:/, redirect(302, "/")),
      ...endsUpAt(LOCALHOST),
    },
    "falls back when registration crashes on the scheme": {
      ...notRegistered(/lanyard:/, page(500)),
      ...endsUpAt(LOCALHOST),
    },
    "falls back when registration refuses it under a 200": {
      ...notRegistered(/lanyard:/, oauthError("invalid_redirect_uri", 200)),
      ...endsUpAt(LOCALHOST),
    },
    "falls back when only authorize refuses the scheme": {
      ...REFUSES_SCHEME_AT_AUTHORIZE,
      ...endsUpAt(LOCALHOST),
    },
    "falls back when authorize crashes on the scheme": {
      ...notAuthorized(/lanyard:/, page(500)),
      ...endsUpAt(LOCALHOST),
    },
    "falls back when authorize redirects to its error page": {
      ...notAuthorized(/lanyard:/, redirect(302, "/error?error=invalid_redirect_uri")),
      ...endsUpAt(LOCALHOST),
    },
    "is localhost where a firewall blocks IP addresses": {
      ...notRegistered(/lanyard:|127\.0\.0\.1/, json(403, { message: "Forbidden" })),
      ...endsUpAt(LOCALHOST),
    },
    "is 127.0.0.1 where registration takes nothing else": {
      ...notRegistered(/lanyard:|localhost/, oauthError("invalid_redirect_uri")),
      ...endsUpAt(LITERAL),
    },
    "is 127.0.0.1 where authorize takes nothing else": {
      ...notAuthorized(/lanyard:|localhost/, page(400)),
      ...endsUpAt(LITERAL),
    },
    "is kept where authorize turns away everything but a browser": {
      authorize: when(({ headers }) => headers["user-agent"] !== "node", page(403, "Checking your browser")),
      add: { deep_link: true },
    },
    "is never one that the server put in its place": {
      register: withFields(({ origin }) => ({ redirect_uris: [`${origin}/own-callback`] })),
      check: (server) => expect(sent(server, "authorize", "redirect_uri").at(-1)).toMatch(LOCALHOST),
    },
  });

  onceAdded({
    "falls back in one click when only the browser sees the refusal": {
      authorize: when(
        ({ params }) => params.get("redirect_uri")?.startsWith("lanyard:"),
        page(200, "Please sign in"),
      ),
      add: { deep_link: true },
      async check(_, account) {
        expect((await account.link({ deep_link: true })).callback).toBe("deep_link");
        await account.signIn({ deep_link: true, next_callback: true });
        expect((await account.link({ deep_link: true })).callback).toBe("localhost");
      },
    },
    "is registered as the owner's https one where the server takes nothing else": {
      ...notRegistered(/http:/, oauthError("invalid_redirect_uri")),
      add: { oauth: { redirect_uri: "https://app.example/done" } },
      async check(server, account) {
        await home.api.post("/api/callback", { url: (await visit((await account.link()).link)).url });
        expect(await account.call()).toBe("account-1");
        expect(server.seen("register")).toHaveLength(1);
      },
    },
    "is the owner's https one, with the final URL pasted back": {
      add: async (server) => ({
        ...(await ownApp(server, "none", "https://app.example/done")),
        oauth: { redirect_uri: "https://app.example/done" },
      }),
      async check(_, account) {
        const { url } = await visit((await account.link()).link);
        await home.api.post("/api/callback", { url: ` ${url}\r\n` });
        expect(await account.call()).toBe("account-1");
      },
    },
  });

  onceConnected({
    "keeps its port across a restart": {
      async check(server, account) {
        await home.restartBroker();
        await account.signIn();
        expect(new Set(sent(server, "authorize", "redirect_uri")).size).toBe(1);
        expect(server.seen("register")).toHaveLength(1);
      },
    },
    "moves when its port is taken, and the old grant keeps its old client": {
      async check(server, account) {
        const first = new URL(sent(server, "token", "redirect_uri")[0] ?? "");
        await home.restartBroker();
        await listen(
          createServer((_, response) => response.end()),
          Number(first.port),
        );
        const { link } = await account.link();
        expect(new URL(link).searchParams.get("redirect_uri")).not.toBe(first.href);
        server.issuer.dropAccessTokens();
        expect(await account.call()).toBe("account-1");
        await visit(link);
        await expect.poll(() => account.call()).toBe("account-2");
      },
    },
  });
});

describe("registration", () => {
  const noRegistration: Quirks = { issuerMetadata: withFields({ registration_endpoint: undefined }) };
  const needsOwnApp = { fix: "enter_client", fixedBy: (server: Misbehaving) => ownApp(server) } as const;

  connects({
    "sends the fields that are optional only on paper, and no others": {
      check(server) {
        const [request] = server.seen("register");
        expect(request?.headers.accept).toBe("application/json");
        expect(request?.json).toEqual({
          client_name: "Lanyard",
          application_type: "native",
          redirect_uris: [expect.stringMatching(LOCALHOST)],
          grant_types: ["authorization_code", "refresh_token"],
          response_types: ["code"],
          token_endpoint_auth_method: "none",
        });
      },
    },
    "takes a reply with nulls and empty strings": {
      register: withFields({
        contacts: null,
        client_uri: "",
        grant_types: null,
        token_endpoint_auth_method: "",
        client_secret: "",
        client_secret_expires_at: null,
      }),
    },
    "takes a 200 with nothing but a client id": {
      register: (_, usual) => json(200, { client_id: usual().json?.client_id }),
    },
    "asks for a secret where the server refuses public clients without saying so": {
      issuerMetadata: withFields({ token_endpoint_auth_methods_supported: undefined }),
      register: when(
        ({ json }) => json.token_endpoint_auth_method === "none",
        json(400, {
          error: "invalid_client_metadata",
          error_description: "token_endpoint_auth_method is not supported",
        }),
      ),
    },
  });

  refuses({
    "is not offered": { ...noRegistration, says: /regist/, ...needsOwnApp },
    "wants an administrator's token": {
      register: () => oauthError("invalid_token", 401),
      says: /401/,
      ...needsOwnApp,
    },
    "takes only https redirects": {
      register: () => oauthError("invalid_redirect_uri"),
      says: /invalid_redirect_uri/,
      ...needsOwnApp,
    },
    "admits only approved clients, and Lanyard keeps its own name": {
      register: () => typed(403, "text/plain", "Forbidden"),
      says: /approved/,
      check: (server) =>
        expect(new Set(server.seen("register").map(({ json }) => json.client_name))).toEqual(
          new Set(["Lanyard"]),
        ),
      ...needsOwnApp,
    },
    "is refused for one reason, while a firewall refuses 127.0.0.1 for another": {
      register: ({ body }) =>
        body.includes("127.0.0.1")
          ? json(403, { message: "Forbidden" })
          : oauthError("invalid_software_statement"),
      says: /^Registration: .*invalid_software_statement/,
    },
    "is blocked by a firewall": { register: () => page(403), says: /firewall/ },
    "is down": { register: () => page(503), says: /503.*(again|later)/ },
    "returns no client id": { register: withFields({ client_id: "" }), says: /client.id/ },
    "redirects, which is not followed": {
      register: () => redirect(307, "/moved"),
      says: /307/,
      check: (server) => expect(server.requests.map(({ url }) => url.pathname)).not.toContain("/moved"),
    },
  });
});

describe("a client that the server forgot", () => {
  const signsInAgain = async (server: Misbehaving, account: Account) => {
    await account.signIn();
    expect(server.seen("register")).toHaveLength(2);
    expect(await account.call()).toMatch(/^account/);
  };

  onceConnected({
    "is replaced when authorize does not know it, and keeps its redirect URI": {
      async check(server, account) {
        server.issuer.clients.clear();
        await signsInAgain(server, account);
        expect(sent(server, "token", "redirect_uri").at(-1)).toMatch(LOCALHOST);
      },
    },
    "is replaced after a refresh met invalid_client": {
      async check(server, account) {
        server.issuer.clients.clear();
        server.issuer.dropAccessTokens();
        expect((await account.callFails()).error).toBe("sign_in_needed");
        await signsInAgain(server, account);
      },
    },
    "is replaced after a sign-in that never called back": {
      async check(server, account) {
        await account.link();
        await home.api.ok("DELETE", `${account.path}/connect`);
        await signsInAgain(server, account);
      },
    },
    "is replaced once its secret has lapsed": {
      register: withFields((server) => ({
        client_secret_expires_at: server.seen("register").length === 1 ? Math.ceil(Date.now() / 1000) + 2 : 0,
      })),
      async check(server, account) {
        await new Promise((resolve) => setTimeout(resolve, 3100));
        await signsInAgain(server, account);
        await signsInAgain(server, account);
      },
    },
    "is never replaced if the owner entered it": {
      add: ownApp,
      async check(server, account) {
        server.issuer.revokeGrants();
        await account.callFails();
        await account.signIn();
        expect(server.seen("register")).toEqual([]);
      },
    },
  });
});

describe("a client ID metadata document", () => {
  const client_metadata_url = "https://me.example/lanyard.json";
  const supported: Quirks = { issuerMetadata: withFields({ client_id_metadata_document_supported: true }) };
  const source = (expected: string): Row => ({
    check: async (_, account) => expect((await account.show()).oauth?.client_source).toBe(expected),
  });

  connects({
    "is used where the owner hosts one": {
      ...supported,
      async add({ issuer }) {
        const hosted = await home.json<{ client_id: string; redirect_uris: string[] }>([
          "client-metadata",
          client_metadata_url,
        ]);
        issuer.clients.set(hosted.client_id, {
          id: hosted.client_id,
          method: "none",
          redirectUris: hosted.redirect_uris,
        });
        return { oauth: { client_metadata_url } };
      },
      ...source("metadata_document"),
    },
    "gives way to registration where the server cannot fetch it": {
      ...supported,
      add: { oauth: { client_metadata_url } },
      ...source("registered"),
    },
    "is not used where the server does not support it": {
      add: { oauth: { client_metadata_url } },
      ...source("registered"),
    },
    "is not used where the owner hosts none": { ...supported, ...source("registered") },
  });
});
