// How the model's values read in the window. The words are the CLI's.

import type * as T from "./api/types";

export type Tone = "neutral" | "accent" | "good" | "warn" | "bad";
export interface Option<Value extends string = string> {
  value: Value;
  label: string;
  tone?: Tone;
}
type Toned<Key extends string> = Record<Key, { label: string; tone: Tone }>;

export function options<Value extends string>(words: Record<Value, string> | Toned<Value>): Option<Value>[] {
  return Object.entries<string | Toned<Value>[Value]>(words).map(([value, word]) => ({
    value: value as Value,
    ...(typeof word === "string" ? { label: word } : word),
  }));
}

/** Names as choices, after one that stands for none of them. */
export const namesOr = (none: string, names: string[]): Option[] => [
  { value: "", label: none },
  ...names.map((name) => ({ value: name, label: name })),
];

export const STATUS: Toned<T.Status> = {
  pending: { label: "Pending", tone: "neutral" },
  active: { label: "Active", tone: "good" },
  expired: { label: "Expired", tone: "warn" },
  revoked: { label: "Revoked", tone: "bad" },
};

export const POLICY: Toned<T.Policy> = {
  allow: { label: "Allow", tone: "good" },
  auto: { label: "Auto", tone: "accent" },
  ask: { label: "Ask", tone: "warn" },
  deny: { label: "Deny", tone: "bad" },
};

export const VERDICT: Toned<T.Verdict> = {
  allowed: { label: "Allowed", tone: "good" },
  approved: { label: "Approved", tone: "good" },
  judged: { label: "Judged", tone: "accent" },
  housekeeping: { label: "Housekeeping", tone: "neutral" },
  denied: { label: "Denied", tone: "warn" },
  unanswered: { label: "Unanswered", tone: "warn" },
  paused: { label: "Paused", tone: "warn" },
  refused: { label: "Refused", tone: "warn" },
};

export const OUTCOME: Toned<T.Outcome> = {
  ok: { label: "OK", tone: "neutral" },
  error: { label: "Error", tone: "bad" },
  failed: { label: "Failed", tone: "bad" },
  cancelled: { label: "Cancelled", tone: "neutral" },
  not_sent: { label: "Not sent", tone: "neutral" },
  unknown: { label: "Unknown", tone: "warn" },
};

export const LAYER: Record<T.Layer, string> = {
  default: "Default",
  connection: "Connection",
  attachment: "Attachment",
  agent: "Agent",
  grant: "Grant",
  restriction: "Restriction",
  preference: "Preference",
  managed: "Managed file",
  pause: "Paused",
};

export const START: Record<T.Start, string> = {
  read_only: "Read only",
  ask_before_writes: "Ask before writes",
  runtime_asks: "Let the runtime ask",
};

export const SIGN_IN: Record<T.SignInKind, string> = {
  oauth: "OAuth",
  bearer: "Bearer token",
  api_key: "API key",
  none: "No sign-in",
};

export const TRANSPORT: Record<T.Transport, string> = {
  stateless: "Streamable HTTP, stateless",
  handshake: "Streamable HTTP, with a handshake",
  sse: "HTTP+SSE",
};

export const CLIENT_SOURCE: Record<T.ClientSource, string> = {
  registered: "Registered by Lanyard",
  entered: "Your own app",
  metadata_document: "Your client ID metadata document",
};

export const AUTH_METHOD: Record<T.AuthMethod, string> = {
  none: "No secret",
  client_secret_basic: "Secret in a Basic header",
  client_secret_post: "Secret in the body",
};

export const STEP: Record<T.StepKind, string> = {
  probe: "Probe the server",
  challenge: "Read the challenge",
  resource_metadata: "Resource metadata",
  issuer_metadata: "Issuer metadata",
  registration: "Register a client",
  trial_authorization: "Try the callback",
  token: "Get a token",
  revocation: "Revoke",
  listing: "List the tools",
};
