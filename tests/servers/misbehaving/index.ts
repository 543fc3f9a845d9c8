// An MCP server and its issuer, right by default. A test's quirks make it misbehave as real ones do.
import { createServer, type RequestListener } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { listen } from "../../support/index.ts";
import { type Answer, json, type Json, NOT_FOUND, oauthError, page, read, type Seen, write } from "./http.ts";
import { Issuer } from "./issuer.ts";
import { serveTools } from "./tools.ts";

export * from "./http.ts";

export type Route =
  "mcp" | "resourceMetadata" | "issuerMetadata" | "register" | "authorize" | "token" | "revoke" | "other";

/** Answers in the server's place. `usual` does, and returns, what a correct server would. */
export type Quirk = (request: Seen, usual: () => Answer, server: Misbehaving) => Answer | Promise<Answer>;

export interface Quirks extends Partial<Record<Route, Quirk>> {
  /** The path and query of the MCP URL. */
  path?: string;
  issuerPath?: string;
  /** The issuer has a port of its own unless this is set. */
  issuerOnSameOrigin?: boolean;
  resourceMetadataPath?: string;
  issuerMetadataPath?: string;
  /** The headers of a 401, given the address of the resource metadata. */
  challenge?: (metadataUrl: string, server: Misbehaving) => Answer["headers"];
  tokenSeconds?: number;
  /** Serves https under this host name, though still on loopback. */
  tls?: { host: string; key: string; cert: string };
}

export class Misbehaving {
  /** Its quirks may be changed at any time. */
  readonly quirks: Quirks;
  readonly issuer = new Issuer();
  readonly requests: (Seen & { route: Route })[] = [];
  origin = "";
  issuerOrigin = "";

  private constructor(quirks: Quirks) {
    this.quirks = { ...quirks };
    this.issuer.tokenSeconds = quirks.tokenSeconds ?? 3600;
  }

  static async start(quirks: Quirks = {}): Promise<Misbehaving> {
    const server = new Misbehaving(quirks);
    server.origin = await server.listen();
    server.issuerOrigin = quirks.issuerOnSameOrigin ? server.origin : await server.listen();
    return server;
  }

  get url(): string {
    return this.origin + (this.quirks.path ?? "/mcp");
  }

  get issuerName(): string {
    return this.issuerOrigin + (this.quirks.issuerPath ?? "");
  }

  get resourceMetadataUrl(): string {
    const derived = `/.well-known/oauth-protected-resource${new URL(this.url).pathname.replace(/^\/$/, "")}`;
    return this.origin + (this.quirks.resourceMetadataPath ?? derived);
  }

  seen(route: Route): Seen[] {
    return this.requests.filter((request) => request.route === route);
  }

  get refreshes(): Seen[] {
    return this.seen("token").filter(({ params }) => params.get("grant_type") === "refresh_token");
  }

  /** Opens one more origin, and returns it. */
  async listen(): Promise<string> {
    const { tls } = this.quirks;
    const handle: RequestListener = (incoming, response) => {
      void read(incoming, `${tls ? "https" : "http"}://${incoming.headers.host}`).then(async (request) =>
        write(response, await this.#answer(request)),
      );
    };
    const port = await listen(tls ? createTlsServer(tls, handle) : createServer(handle));
    return tls ? `https://${tls.host}:${port}` : `http://127.0.0.1:${port}`;
  }

  unauthorized(): Answer {
    const usual = (url: string) => ({ "www-authenticate": `Bearer resource_metadata="${url}"` });
    return json(
      401,
      { error: "invalid_token" },
      (this.quirks.challenge ?? usual)(this.resourceMetadataUrl, this),
    );
  }

  resourceMetadata(): Json {
    return { resource: this.url.replace(/\?.*/, ""), authorization_servers: [this.issuerName] };
  }

  issuerMetadata(): Json {
    return {
      issuer: this.issuerName,
      authorization_endpoint: `${this.issuerOrigin}/authorize`,
      token_endpoint: `${this.issuerOrigin}/token`,
      registration_endpoint: `${this.issuerOrigin}/register`,
      revocation_endpoint: `${this.issuerOrigin}/revoke`,
      response_types_supported: ["code"],
      grant_types_supported: ["authorization_code", "refresh_token"],
      code_challenge_methods_supported: ["S256"],
      token_endpoint_auth_methods_supported: ["none", "client_secret_basic", "client_secret_post"],
    };
  }

  #answer(request: Seen): Answer | Promise<Answer> {
    const route = this.#routeOf(request.url);
    this.requests.push({ ...request, route });
    const usual = () => this.#usual(route, request);
    return this.quirks[route]?.(request, usual, this) ?? usual();
  }

  #routeOf({ origin, pathname }: URL): Route {
    const derived = `/.well-known/oauth-authorization-server${this.quirks.issuerPath?.replace(/\/$/, "") ?? ""}`;
    if (origin === this.origin && pathname === new URL(this.url).pathname) return "mcp";
    if (origin + pathname === this.resourceMetadataUrl) return "resourceMetadata";
    if (origin + pathname === this.issuerOrigin + (this.quirks.issuerMetadataPath ?? derived))
      return "issuerMetadata";
    return (
      (["register", "authorize", "token", "revoke"] as const).find((it) => pathname === `/${it}`) ?? "other"
    );
  }

  #usual(route: Route, request: Seen): Answer {
    if (route === "other") return NOT_FOUND;
    if (route === "resourceMetadata" || route === "issuerMetadata") return json(200, this[route]());
    if (route !== "mcp") return this.issuer[route](request);
    const grant = this.issuer.grantOf(request.headers.authorization?.replace(/^Bearer /, "") ?? "");
    return grant
      ? serveTools(request, `account-${this.issuer.grants.indexOf(grant) + 1}`)
      : this.unauthorized();
  }
}

/** A quirk that lays fields over the usual JSON of a success. `undefined` removes one. */
export function withFields(fields: Json | ((server: Misbehaving, request: Seen) => Json)): Quirk {
  return (request, usual, server) => {
    const answer = usual();
    const extra = typeof fields === "function" ? fields(server, request) : fields;
    return answer.status < 300 ? { ...answer, json: { ...answer.json, ...extra } } : answer;
  };
}

/** A quirk that gives `answer` to the requests that match, and serves the rest as usual. */
export function when(matches: (request: Seen) => unknown, answer: Answer | Quirk): Quirk {
  return (request, usual, server) => {
    if (!matches(request)) return usual();
    return typeof answer === "function" ? answer(request, usual, server) : answer;
  };
}

/** Serves tools with no token. */
export const anonymously: Quirk = (request) => serveTools(request, "anonymous");

/** No OAuth at all: only requests with this header pass. */
export function wantsHeader(name: string, value: string): Quirks {
  const refusal = json(401, { jsonrpc: "2.0", id: null, error: { code: -32001, message: "Unauthorized" } });
  return {
    mcp: (request) => (request.headers[name] === value ? serveTools(request, "key-holder") : refusal),
    resourceMetadata: () => NOT_FOUND,
  };
}

export const REFUSES_SCHEME_AT_REGISTRATION: Quirks = {
  register: when(({ body }) => body.includes("lanyard://"), oauthError("invalid_redirect_uri")),
};

export const REFUSES_SCHEME_AT_AUTHORIZE: Quirks = {
  authorize: when(
    ({ params }) => params.get("redirect_uri")?.startsWith("lanyard:"),
    page(400, "Invalid redirect URI."),
  ),
};
