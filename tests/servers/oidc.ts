// oidc-provider in front of a server on the official TypeScript SDK. Both run in the test's process.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import * as sdk from "@modelcontextprotocol/server";
import Provider, { type ClientMetadata, errors } from "oidc-provider";
import { z } from "zod";
import { listen } from "../support/index.ts";

export interface OidcServer {
  /** Of the MCP server, which has `whoami` (read-only) and `add_note`. */
  url: string;
  issuer: string;
  provider: Provider;
  counts: { signIns: number; refreshes: number; refusedGrants: number; revocations: number };
  /** Every access token, refresh token and client secret that was issued. */
  secrets: string[];
  /** Who the next sign-in is for. */
  account: string;
}

const SCOPE = "notes";

export async function startOidc(options: { tokenSeconds?: number; clients?: ClientMetadata[] } = {}) {
  const [front, back] = [createServer(), createServer()];
  const issuer = `http://127.0.0.1:${await listen(front)}`;
  const url = `http://127.0.0.1:${await listen(back)}/mcp`;
  const provider = createProvider(issuer, url, options.tokenSeconds ?? 3600, options.clients);
  const counts = { signIns: 0, refreshes: 0, refusedGrants: 0, revocations: 0 };
  const server: OidcServer = { url, issuer, provider, counts, secrets: [], account: "first-account" };

  provider.on("grant.success", (context) => {
    counts[context.oidc.params?.grant_type === "refresh_token" ? "refreshes" : "signIns"]++;
  });
  provider.on("grant.error", () => counts.refusedGrants++);
  provider.on("grant.revoked", () => counts.revocations++);
  provider.on("access_token.saved", (token) => server.secrets.push(token.jti));
  provider.on("refresh_token.saved", (token) => server.secrets.push(token.jti));
  provider.on(
    "registration_create.success",
    (_, { clientSecret }) => clientSecret && server.secrets.push(clientSecret),
  );

  const [authorize, serve] = [provider.callback(), toNodeHandler({ fetch: protectedNotes(server) })];
  front.on("request", (request, response) => {
    void (request.url?.startsWith("/interaction/")
      ? agree(server, request, response)
      : authorize(request, response));
  });
  back.on("request", (request, response) => void serve(request, response));
  return server;
}

function createProvider(issuer: string, url: string, tokenSeconds: number, clients?: ClientMetadata[]) {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const hour = 3600;
  return new Provider(issuer, {
    clients,
    scopes: ["openid", "offline_access", SCOPE],
    jwks: { keys: [privateKey.export({ format: "jwk" })] },
    cookies: { keys: [randomUUID()] },
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    rotateRefreshToken: true,
    // By default a token is still taken for 15 seconds after it expires.
    clockTolerance: 0,
    ttl: { AccessToken: tokenSeconds, RefreshToken: hour, Grant: hour, Interaction: hour, Session: hour },
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      revocation: { enabled: true, allowedPolicy: (_, client, token) => token.clientId === client.clientId },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo(_, resource) {
          if (resource !== url) throw new errors.InvalidTarget();
          return { scope: SCOPE, audience: url, accessTokenFormat: "opaque" };
        },
      },
    },
  });
}

/** Stands in for the sign-in and consent pages: the owner agrees to whatever is asked. */
async function agree(
  { provider, account, url }: OidcServer,
  request: IncomingMessage,
  response: ServerResponse,
) {
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId: account, clientId: params.client_id as string });
  grant.addOIDCScope(params.scope as string);
  grant.addResourceScope(url, SCOPE);
  const result = { login: { accountId: account }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
}

function protectedNotes({ provider, url, issuer }: OidcServer) {
  const resourceMetadataUrl = sdk.getOAuthProtectedResourceMetadataUrl(new URL(url));
  const verifyAccessToken = async (token: string): Promise<sdk.AuthInfo> => {
    const found = await provider.AccessToken.find(token);
    if (found?.aud !== url)
      throw new sdk.OAuthError(sdk.OAuthErrorCode.InvalidToken, "Unknown or expired token");
    const [clientId, extra] = [found.clientId ?? "", { account: found.accountId }];
    return { token, clientId, scopes: [...found.scopes], expiresAt: found.exp, extra };
  };
  const check = sdk.requireBearerAuth({
    verifier: { verifyAccessToken },
    requiredScopes: [SCOPE],
    resourceMetadataUrl,
  });
  const notes = sdk.createMcpHandler(({ authInfo }) => createNotes(String(authInfo?.extra?.account)));
  return async (request: Request) => {
    if (request.url === resourceMetadataUrl) {
      return Response.json({ resource: url, authorization_servers: [issuer], scopes_supported: [SCOPE] });
    }
    const authInfo = await check(request);
    return authInfo instanceof Response ? authInfo : notes.fetch(request, { authInfo });
  };
}

function createNotes(account: string) {
  const notes = new sdk.McpServer({ name: "Notes", version: "1.0.0" });
  const answer = (text: string) => ({ content: [{ type: "text" as const, text }] });
  const whoami = { description: "Names the account that is signed in.", annotations: { readOnlyHint: true } };
  notes.registerTool("whoami", whoami, () => answer(account));
  const addNote = { description: "Saves a note.", inputSchema: z.object({ text: z.string() }) };
  notes.registerTool("add_note", addNote, ({ text }) => answer(`Saved: ${text}`));
  return notes;
}
