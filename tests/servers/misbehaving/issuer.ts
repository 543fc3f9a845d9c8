import { createHash, randomBytes } from "node:crypto";
import { type Answer, json, type Json, oauthError, page, redirect, type Seen } from "./http.ts";

export interface Client {
  id: string;
  secret?: string;
  method: string;
  redirectUris: string[];
}

interface Grant {
  client: Client;
  /** Of the authorize request. */
  asked: URLSearchParams;
  access: Set<string>;
  refresh?: string;
  isRevoked: boolean;
}

/** A strict authorization server: exact redirects, PKCE, one auth method, one `resource`, and rotation. */
export class Issuer {
  readonly clients = new Map<string, Client>();
  readonly grants: Grant[] = [];
  /** Every code, token and client secret that was issued. */
  readonly secrets: string[] = [];
  /** Sent with each callback. */
  iss?: string;
  tokenSeconds = 3600;
  /** A refresh token that is used twice then ends its whole grant. */
  rotates = true;
  readonly #codes = new Map<string, Grant>();
  readonly #refreshTokens = new Map<string, Grant>();
  readonly #expiries = new Map<string, number>();

  register({ json: asked }: Seen): Answer {
    const method = (asked.token_endpoint_auth_method as string | undefined) ?? "client_secret_basic";
    const secret = method === "none" ? undefined : this.mint("secret");
    const id = `client-${randomBytes(6).toString("hex")}`;
    this.clients.set(id, { id, secret, method, redirectUris: asked.redirect_uris as string[] });
    return json(201, { ...asked, client_id: id, client_secret: secret, token_endpoint_auth_method: method });
  }

  authorize({ params: asked }: Seen): Answer {
    const client = this.clients.get(asked.get("client_id") ?? "");
    if (!client) return page(400, "Unknown client");
    if (!client.redirectUris.includes(asked.get("redirect_uri") ?? ""))
      return page(400, "Invalid redirect URI");
    const hasRepeats = new Set(asked.keys()).size !== asked.size;
    if (
      hasRepeats ||
      asked.get("response_type") !== "code" ||
      asked.get("code_challenge_method") !== "S256"
    ) {
      return this.callBack(asked, { error: "invalid_request" });
    }
    const code = this.mint("code");
    this.#codes.set(code, { client, asked, access: new Set(), isRevoked: false });
    return this.callBack(asked, { code });
  }

  /** Sends the browser back to the client. */
  callBack(asked: URLSearchParams, fields: Record<string, string>): Answer {
    const url = new URL(asked.get("redirect_uri") ?? "");
    const all = { state: asked.get("state") ?? "", ...(this.iss && { iss: this.iss }), ...fields };
    Object.entries(all).forEach(([name, value]) => url.searchParams.set(name, value));
    return redirect(302, url.href);
  }

  token(request: Seen): Answer {
    const { params } = request;
    const client = this.#authenticate(request);
    if (!client) return oauthError("invalid_client", 401);
    const isRefresh = params.get("grant_type") === "refresh_token";
    const grant = isRefresh ? this.#refresh(params) : this.#exchange(params);
    if (grant?.client !== client) return oauthError("invalid_grant");
    if (params.get("resource") !== grant.asked.get("resource")) return oauthError("invalid_target");
    if (!isRefresh) this.grants.push(grant);
    return json(200, this.#issue(grant));
  }

  revoke(request: Seen): Answer {
    if (!this.#authenticate(request)) return oauthError("invalid_client", 401);
    const token = request.params.get("token") ?? "";
    const grant = this.#refreshTokens.get(token);
    if (grant) grant.isRevoked = true;
    this.#expiries.delete(token);
    return { status: 200 };
  }

  /** The grant of an access token that is still good. */
  grantOf(token: string): Grant | undefined {
    const isLive = (this.#expiries.get(token) ?? 0) > Date.now();
    return this.grants.find((grant) => isLive && !grant.isRevoked && grant.access.has(token));
  }

  /** Access tokens stop working, before their time. */
  dropAccessTokens(): void {
    this.#expiries.clear();
  }

  revokeGrants(): void {
    this.grants.forEach((grant) => (grant.isRevoked = true));
  }

  mint(kind: string): string {
    const secret = `${kind}-${randomBytes(16).toString("hex")}`;
    this.secrets.push(secret);
    return secret;
  }

  #exchange(params: URLSearchParams): Grant | undefined {
    const code = params.get("code") ?? "";
    const grant = this.#codes.get(code);
    this.#codes.delete(code);
    const challenge = createHash("sha256")
      .update(params.get("code_verifier") ?? "")
      .digest("base64url");
    const isSame = grant?.asked.get("redirect_uri") === params.get("redirect_uri");
    return isSame && grant.asked.get("code_challenge") === challenge ? grant : undefined;
  }

  #refresh(params: URLSearchParams): Grant | undefined {
    const token = params.get("refresh_token") ?? "";
    const grant = this.#refreshTokens.get(token);
    if (grant && grant.refresh !== token) grant.isRevoked = true;
    return grant?.isRevoked ? undefined : grant;
  }

  #issue(grant: Grant): Json {
    const access_token = this.mint("access");
    grant.access.add(access_token);
    this.#expiries.set(access_token, Date.now() + this.tokenSeconds * 1000);
    if (this.rotates || !grant.refresh) grant.refresh = this.mint("refresh");
    this.#refreshTokens.set(grant.refresh, grant);
    const scope = grant.asked.get("scope") ?? undefined;
    return {
      access_token,
      token_type: "Bearer",
      expires_in: this.tokenSeconds,
      refresh_token: grant.refresh,
      scope,
    };
  }

  #authenticate({ headers, params }: Seen): Client | undefined {
    const basic = /^Basic (.+)/.exec(headers.authorization ?? "")?.[1];
    if (basic && (params.has("client_id") || params.has("client_secret"))) return undefined;
    const decode = (part: string) => new URLSearchParams(`part=${part}`).get("part");
    const [id, secret] = basic
      ? atob(basic).split(":").map(decode)
      : [params.get("client_id"), params.get("client_secret")];
    const method = basic ? "client_secret_basic" : secret ? "client_secret_post" : "none";
    const client = this.clients.get(id ?? "");
    return client?.method === method && (client.secret ?? "") === (secret ?? "") ? client : undefined;
  }
}
