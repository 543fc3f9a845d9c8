import { describe, expect } from "vitest";
import {
  type Answer,
  json,
  type Json,
  type Misbehaving,
  oauthError,
  type Quirks,
  redirect,
  typed,
  when,
  withFields,
} from "../../servers/misbehaving/index.ts";
import { connects, home, onceAdded, onceConnected, ownApp, type Row } from "./rows.ts";

describe("client authentication", () => {
  const offers = (...methods: string[]): Quirks => ({
    issuerMetadata: withFields({
      token_endpoint_auth_methods_supported: methods.length > 0 ? methods : undefined,
    }),
  });
  /** The server issues a secret and demands `method`, whatever was asked for and whatever its reply says. */
  const demands = (method: string, says: string | undefined): Quirks => ({
    register({ json: asked }, _, { issuer }) {
      const secret = issuer.mint("secret");
      issuer.clients.set("issued", {
        id: "issued",
        secret,
        method,
        redirectUris: asked.redirect_uris as string[],
      });
      return json(201, { client_id: "issued", client_secret: secret, token_endpoint_auth_method: says });
    },
  });

  connects({
    "is Basic where only that is offered": offers("client_secret_basic"),
    "is in the body where only that is offered": offers("private_key_jwt", "client_secret_post"),
    "is what the server chose at registration": demands("client_secret_basic", "client_secret_basic"),
    "is in the body for a secret with no method": {
      ...offers(),
      ...demands("client_secret_post", undefined),
    },
    "is the advertised one for a secret with no method": {
      ...offers("client_secret_basic"),
      ...demands("client_secret_basic", undefined),
    },
    "is in the body for a secret that came with none": {
      ...offers("none"),
      ...demands("client_secret_post", "none"),
    },
    "is Basic for the owner's app where nothing says so, also after discovering again": {
      ...offers(),
      add: ownApp,
      async check(server, account) {
        await home.api.post(`${account.path}/discover`);
        server.issuer.dropAccessTokens();
        expect(await account.call()).toBe("account-1");
      },
    },
    "is in the body where the server advertises Basic and then misses the secret": {
      ...offers("client_secret_basic"),
      ...demands("client_secret_post", undefined),
      token: when(
        ({ params }) => !params.has("client_secret"),
        json(422, { message: "Required parameter: client_secret" }),
      ),
    },
    "is none for the owner's app with no secret": { add: (server) => ownApp(server, "none") },
    "is the advertised one for the owner's app": {
      ...offers("client_secret_post"),
      add: (server) => ownApp(server, "client_secret_post"),
    },
    "is the owner's choice before the advertised one": {
      ...offers("client_secret_basic"),
      add: async (server) => ({
        ...(await ownApp(server, "client_secret_post")),
        oauth: { auth_method: "client_secret_post" },
      }),
    },
  });
});

describe("a token reply", () => {
  const reshaped = (reshape: (fields: Json) => Answer): Quirks => ({
    token: (_, usual) => reshape(usual().json ?? {}),
  });
  const asForm = (fields: Json) =>
    new URLSearchParams(JSON.parse(JSON.stringify(fields)) as Record<string, string>).toString();
  const lasts = (seconds: number | null): Row => ({
    async check(_, account) {
      const expiry = (await account.show()).oauth?.expires_at;
      expect(expiry && Math.round((expiry - Date.now()) / 100_000) * 100).toBe(seconds);
    },
  });

  connects({
    "as a form": reshaped((fields) => typed(200, "application/x-www-form-urlencoded", asForm(fields))),
    "as a form that is labelled as text": reshaped((fields) =>
      typed(200, "text/plain", `${asForm(fields)}\n`),
    ),
    "as JSON that is labelled as a page": reshaped((fields) =>
      typed(200, "text/html", JSON.stringify(fields)),
    ),
    "as a form that is labelled as a page": reshaped((fields) => typed(200, "text/html", asForm(fields))),
    "under a 201": reshaped((fields) => json(201, fields)),
    "nested under authed_user, with commas between scopes": {
      ...reshaped((fields) =>
        json(200, { ok: true, authed_user: { ...fields, token_type: "user", scope: "read,write" } }),
      ),
      check: async (_, account) =>
        expect((await account.show()).oauth?.granted_scopes).toEqual(["read", "write"]),
    },
    "with odd optional fields": {
      token: withFields({ scope: ["a", "b"], expires_in: { seconds: 5 }, id_token: 7, error: null }),
    },
    "with an empty error": { token: withFields({ error: "" }) },
    "with a lower-case type": { token: withFields({ token_type: "bearer" }) },
    "with no type": { token: withFields({ token_type: undefined }) },
    "with its life as a string": { token: withFields({ expires_in: "5200" }), ...lasts(5200) },
    "with its life as a fraction": { token: withFields({ expires_in: 3599.5 }), ...lasts(3600) },
    "with no life": { token: withFields({ expires_in: undefined }), ...lasts(null) },
    "with a life of zero": { token: withFields({ expires_in: 0 }), ...lasts(null) },
    "with a negative life": { token: withFields({ expires_in: -1 }), ...lasts(null) },
    "with a life beyond any calendar": { token: withFields({ expires_in: 1e30 }) },
  });

  const failsSaying = (words: RegExp, quirks: Quirks) => ({
    ...quirks,
    async check(server: Misbehaving, account: Parameters<NonNullable<Row["check"]>>[1]) {
      expect((await account.trySignIn())?.detail).toMatch(words);
      expect((await account.show()).status).toBe("pending");
      expect(server.seen("other").map(({ url }) => url.pathname)).not.toContain("/moved");
    },
  });

  onceAdded({
    "that is an error under a 200": failsSaying(/invalid_code/, {
      token: () => json(200, { ok: false, error: "invalid_code" }),
    }),
    "that is an error as a form": failsSaying(/bad_code/, {
      token: () => typed(200, "application/x-www-form-urlencoded", "error=bad_code"),
    }),
    "that is bound to a key": failsSaying(/DPoP/i, { token: withFields({ token_type: "DPoP" }) }),
    "that has no access token": failsSaying(/token/, { token: withFields({ access_token: "" }) }),
    "whose token cannot go in a header": failsSaying(/token/, {
      token: withFields({ access_token: "a\r\nX-Extra: b" }),
    }),
    "that redirects": failsSaying(/307/, { token: () => redirect(307, "/moved") }),
    "that repeats the code in its error": failsSaying(/invalid_grant/, {
      token: ({ params }) =>
        json(400, { error: "invalid_grant", error_description: `Unknown code ${params.get("code")}` }),
    }),
    "that repeats the client's secret as it was sent": {
      ...failsSaying(/^(?!.*(secret\+|Basic \w)).*invalid_client/, {
        token: ({ headers, body }) =>
          json(401, {
            error: "invalid_client",
            error_description: `${headers.authorization} ${/client_secret=[^&]*/.exec(body)?.[0]}`,
          }),
      }),
      add: ownApp,
    },
    "that does not know the client": failsSaying(/invalid_client/, {
      token: () => oauthError("invalid_client", 401),
    }),
  });

  onceConnected({
    "with no refresh token is used until it expires, and the owner is told": {
      token: withFields({ refresh_token: undefined, expires_in: 2 }),
      async check(server, account) {
        expect(await account.call()).toBe("account-1");
        expect((await account.show()).oauth?.has_refresh_token).toBe(false);
        await expect.poll(async () => (await account.show()).status).toBe("expired");
        expect(await account.callFails()).toMatchObject({
          error: "sign_in_needed",
          fix: { kind: "connect" },
        });
        expect(server.refreshes).toEqual([]);
      },
    },
    "with no refresh token outlasts a 401 that was the server's own fault": {
      token: withFields({ refresh_token: undefined }),
      async check(server, account) {
        server.quirks.mcp = () => server.unauthorized();
        expect((await account.callFails()).error).toBe("sign_in_needed");
        expect((await account.show()).status).toBe("expired");
        server.quirks.mcp = undefined;
        expect(await account.call()).toBe("account-1");
        await expect.poll(async () => (await account.show()).status).toBe("active");
      },
    },
  });
});
