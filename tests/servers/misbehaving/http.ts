import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";

export type Json = Record<string, unknown>;

/** A request as the server saw it. */
export interface Seen {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
  /** The body's fields, if it is JSON. */
  json: Json;
  /** The fields of a form, or else of the query. */
  params: URLSearchParams;
}

export interface Answer {
  /** 0 breaks the connection instead. */
  status: number;
  headers?: OutgoingHttpHeaders;
  json?: Json;
  body?: string | Buffer;
  staysOpen?: boolean;
}

export const json = (status: number, json: Json, headers?: OutgoingHttpHeaders): Answer => ({
  status,
  json,
  headers,
});
export const oauthError = (error: string, status = 400) => json(status, { error });
export const redirect = (status: number, location: string): Answer => ({ status, headers: { location } });
export const typed = (status: number, type: string, body: string): Answer => ({
  status,
  headers: { "content-type": type },
  body,
});
export const page = (status: number, words = "Something went wrong") =>
  typed(status, "text/html", `<!doctype html><html><body><h1>${words}</h1></body></html>`);
export const NOT_FOUND = typed(404, "text/plain", "Not found");
export const BROKEN_CONNECTION: Answer = { status: 0 };

export async function read(request: IncomingMessage, origin: string): Promise<Seen> {
  const [url, body] = [new URL(origin + request.url), await text(request)];
  const type = request.headers["content-type"] ?? "";
  const json = type.startsWith("application/json") && body ? (JSON.parse(body) as Json) : {};
  const params = type.startsWith("application/x-www-form-urlencoded")
    ? new URLSearchParams(body)
    : url.searchParams;
  return { method: request.method ?? "", url, headers: request.headers, body, json, params };
}

export function write(response: ServerResponse, { status, headers, json, body, staysOpen }: Answer): void {
  if (status === 0) return void response.destroy();
  response.writeHead(status, { ...(json && { "content-type": "application/json" }), ...headers });
  if (staysOpen) response.write(body ?? "");
  else response.end(body ?? (json && JSON.stringify(json)));
}
