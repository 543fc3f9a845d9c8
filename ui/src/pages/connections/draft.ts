// What the forms for adding and for editing a connection hold, and the requests that it makes.

import type * as T from "$lib/api/types";

export type Draft = ReturnType<typeof draftOf>;

/** Secrets start empty, since the broker never returns them, and stay as they are unless typed. */
export function draftOf(saved?: T.ConnectionDetail) {
  const choices = saved?.choices;
  return {
    url: saved?.url ?? "",
    name: saved?.name ?? "",
    label: saved?.label ?? "",
    signIn: (saved?.sign_in ?? "") as T.SignInKind | "",
    token: "",
    apiKeyHeader: saved?.api_key_header ?? "",
    headers: (saved?.header_names ?? []).map((name): T.Header => ({ name, value: "" })),
    clientId: saved?.oauth?.client_source === "entered" ? saved.oauth.client_id : "",
    clientSecret: "",
    allowPrivate: saved?.allow_private ?? false,
    /** Null leaves it as it is, and an empty text removes it. */
    caPem: null as string | null,
    transport: (saved?.transport_overridden ? saved.transport : "") as T.Transport | "",
    scopes: choices?.scopes?.join(" ") ?? "",
    authorizeUrl: choices?.endpoints?.authorization ?? "",
    tokenUrl: choices?.endpoints?.token ?? "",
    revocationUrl: choices?.endpoints?.revocation ?? "",
    registrationUrl: choices?.endpoints?.registration ?? null,
    audience: choices?.audience ?? "",
    authMethod: (choices?.auth_method ?? "") as T.AuthMethod | "",
    authorizeParams: toPairs(choices?.authorize_params ?? {}),
    redirectUri: choices?.redirect_uri ?? "",
    clientMetadataUrl: choices?.client_metadata_url ?? "",
    issuerPair: choices?.issuer_pair ?? null,
    resource: choices?.resource ?? null,
    assumePkce: choices?.assume_pkce ?? false,
    omitResource: choices?.omit_resource ?? false,
  };
}

export function addition(draft: Draft): Omit<T.AddConnection, "deep_link" | "job"> {
  const takesToken = draft.signIn === "bearer" || draft.signIn === "api_key";
  const takesClient = draft.signIn === "" || draft.signIn === "oauth";
  return {
    mcp_url: draft.url,
    name: given(draft.name),
    label: given(draft.label),
    allow_private: draft.allowPrivate,
    ca_pem: draft.caPem || null,
    transport: draft.transport || null,
    sign_in: draft.signIn || null,
    token: takesToken ? given(draft.token) : null,
    api_key_header: draft.signIn === "api_key" ? given(draft.apiKeyHeader) : null,
    headers: draft.headers.filter(({ value }) => value),
    client_id: takesClient ? given(draft.clientId) : null,
    client_secret: takesClient ? given(draft.clientSecret) : null,
    oauth: choicesOf(draft),
  };
}

/** Only what differs. The URL as shown may have its keys blanked, and must not be sent back. */
export function edits(draft: Draft, saved: T.ConnectionDetail): Partial<T.EditConnection> {
  const [before, after] = [addition(draftOf(saved)), addition(draft)];
  const changed = Object.entries(after)
    .filter(
      ([field, value]) => JSON.stringify(value) !== JSON.stringify(before[field as keyof typeof before]),
    )
    .map(([field, value]) => [field, value ?? ""]);
  const removed = saved.header_names.filter((name) => !draft.headers.some((header) => header.name === name));
  return {
    ...Object.fromEntries(changed),
    ca_pem: draft.caPem,
    transport: after.transport === before.transport ? null : after.transport,
    detect_transport: before.transport !== null && after.transport === null,
    headers: [...removed.map((name) => ({ name, value: "" })), ...after.headers],
  };
}

export const scopesIn = (text: string) => text.split(/[\s,]+/).filter(Boolean);
export const toPairs = (map: Record<string, string>) =>
  Object.entries(map).map(([name, value]): T.Header => ({ name, value }));
export const fromPairs = (pairs: T.Header[]) =>
  Object.fromEntries(pairs.map(({ name, value }) => [name.trim(), value]));

function choicesOf(draft: Draft): T.OAuthChoices {
  const endpoints = {
    authorization: draft.authorizeUrl.trim(),
    token: draft.tokenUrl.trim(),
    revocation: given(draft.revocationUrl),
    registration: draft.registrationUrl,
  };
  return {
    scopes: given(draft.scopes) ? scopesIn(draft.scopes) : null,
    endpoints: endpoints.authorization || endpoints.token ? endpoints : null,
    audience: given(draft.audience),
    auth_method: draft.authMethod || null,
    authorize_params: fromPairs(draft.authorizeParams),
    redirect_uri: given(draft.redirectUri),
    client_metadata_url: given(draft.clientMetadataUrl),
    issuer_pair: draft.issuerPair,
    resource: draft.resource,
    assume_pkce: draft.assumePkce,
    omit_resource: draft.omitResource,
  };
}

const given = (text: string) => text.trim() || null;
