// Generated from the model crate by `make types`. Do not edit.

export type AcceptChanges = { 
/**
 * Absent: every change, the instructions too.
 */
tools: Array<string> | null, instructions: boolean, 
/**
 * The catalogue's `review` as the owner saw it. If the server has changed more since, nothing is accepted.
 */
review: string | null, };

export type Activity = { 
/**
 * Rises with time.
 */
id: number, at: Timestamp, 
/**
 * Absent for the owner's own calls and for Lanyard's housekeeping.
 */
agent: AgentName | null, run: RunId | null, connection_id: ConnectionId | null, 
/**
 * Its name at the time.
 */
connection: ConnectionName | null, host: string, 
/**
 * The name of the credential attached, never its value.
 */
credential: string | null, 
/**
 * An MCP method, or one of Lanyard's own such as `oauth/token`.
 */
method: string, 
/**
 * The tool's or prompt's name, or the resource's URI.
 */
tool: string | null, decision: Verdict, rule: string, outcome: Outcome, 
/**
 * Why it failed, the owner's note, or the judge's reason.
 */
detail: string | null, micros: number, sent_bytes: number, received_bytes: number, 
/**
 * JSON text, cut at the stated size.
 */
arguments: string | null, arguments_cut: boolean, };

/**
 * The query of `GET /api/activity`. Rows come newest first.
 */
export type ActivityFilter = { agent: AgentName | null, 
/**
 * A name or an id.
 */
connection: string | null, run: RunId | null, decision: Verdict | null, outcome: Outcome | null, 
/**
 * Part of the tool's name or the method, in any letter case.
 */
search: string | null, 
/**
 * Leave out Lanyard's own requests.
 */
calls_only: boolean, since: Timestamp | null, 
/**
 * Only ids below this one: the next page.
 */
before: number | null, 
/**
 * Only ids above this one: what is new. The oldest such rows fill the page.
 */
after: number | null, 
/**
 * 100 by default, 1,000 at most. An export has no default and no cap.
 */
limit: number | null, };

/**
 * Tool calls in one hour, for the chart.
 */
export type ActivityHour = { from: Timestamp, ok: number, failed: number, not_sent: number, };

export type AddConnection = { 
/**
 * A URL as it was pasted, or a preset's name.
 */
mcp_url: string, name: ConnectionName | null, label: string | null, allow_private: boolean, ca_pem: string | null, transport: Transport | null, 
/**
 * Absent: a bearer if there is a `token`, else whatever the server asks for.
 */
sign_in: SignInKind | null, token: string | null, 
/**
 * `X-API-Key` by default.
 */
api_key_header: string | null, headers: Array<Header>, client_id: string | null, client_secret: string | null, oauth: OAuthChoices, 
/**
 * The OS routes `lanyard://` to the caller.
 */
deep_link: boolean, 
/**
 * Any text. Each step is announced under it as an event.
 */
job: string | null, };

/**
 * A runtime (`codex`), a runtime in one project (`codex@<dir>`), or any name the owner picks.
 */
export type AgentName = string;

/**
 * An installed runtime, or any agent that has an attachment.
 */
export type AgentView = { agent: AgentName, 
/**
 * Absent for a name that the owner picked, which gets a snippet.
 */
runtime: RuntimeView | null, project: string | null, 
/**
 * The file that attaching edits.
 */
file: string | null, 
/**
 * Why that file cannot be read.
 */
problem: LanyardError | null, attached: Array<Attached>, drift: Array<Drift>, };

export type Approval = { id: string, agent: AgentName, run: RunId, directory: string | null, connection_id: ConnectionId, connection: ConnectionName, label: string | null, host: string, subject: Subject, 
/**
 * The server's words.
 */
description: string | null, 
/**
 * JSON text, whole and exactly as it will be sent. For a resource or a prompt, the request's parameters.
 */
arguments: string, 
/**
 * The rule that asks.
 */
rule: string, judge_reason: string | null, asked_at: Timestamp, 
/**
 * When the agent is told to call again. An approval after that releases the identical retry once.
 */
held_until: Timestamp, expires_at: Timestamp, 
/**
 * Only those that would take effect.
 */
choices: Array<Choice>, };

export type Approve = { choice: Choice, paths: Array<Array<string>>, };

export type Attach = { 
/**
 * A runtime's name edits its file, and `<runtime>@<absolute folder>` that of one project.
 */
agent: AgentName, 
/**
 * Names or ids.
 */
connections: Array<string>, 
/**
 * Absent: as it is already, else ask before writes.
 */
start: Start | null, 
/**
 * Give HTTP entries, each with a new key.
 */
http: boolean, 
/**
 * Open a socket that serves this agent only, and edit no file.
 */
socket?: boolean, 
/**
 * Edit no file and issue no key: for changing only `start`.
 */
keep_entries?: boolean, 
/**
 * The runtime's file, where it is not in the usual place. An absolute path.
 */
file?: string, };

export type Attached = { connection: ConnectionId, name: ConnectionName, start: Start, via: Via, 
/**
 * Names that are too long for the runtime, each a sentence.
 */
warnings: Array<string>, };

/**
 * An agent's right to use a connection.
 */
export type Attachment = { agent: AgentName, connection: ConnectionId, start: Start, attached_at: Timestamp, 
/**
 * It is for this `lanyard run` alone, and ends with it.
 */
run?: RunId, };

export type AuthMethod = "none" | "client_secret_basic" | "client_secret_post";

export type BackUp = { 
/**
 * Absolute, and not there yet. Absent: a new file under `backups` in the home.
 */
path: string | null, passphrase: string, };

export type BackedUp = { path: string, };

export type BrokerStatus = { pid: number, started_at: Timestamp, version: string, home: string, socket: string, vault: VaultState, 
/**
 * Why the vault is locked, with the next step.
 */
locked_because: LanyardError | null, has_passphrase: boolean, uses_keychain: boolean, paused: boolean, 
/**
 * The managed file cannot be read, or the HTTP port was taken.
 */
problems: Array<LanyardError>, };

/**
 * The reply is the tool's result as the server wrote it.
 */
export type CallTool = { tool: string, arguments: JsonValue | null, 
/**
 * Absent: the owner's own call, which needs proof and obeys `deny`.
 */
agent: AgentName | null, directory: string | null, };

/**
 * Where the issuer sends the browser back to, in the order of trying.
 */
export type Callback = "deep_link" | "localhost" | "loopback_address" | "pasted";

export type CatalogueView = { 
/**
 * New and changed ones first, then by name.
 */
tools: Array<ToolView>, instructions: string | null, pending_instructions: string | null, resources: Array<JsonValue>, templates: Array<JsonValue>, prompts: Array<JsonValue>, resources_policy: Finding, prompts_policy: Finding, listed_at: Timestamp | null, 
/**
 * Why the last listing changed nothing.
 */
failure: LanyardError | null, 
/**
 * Names this set of pending changes.
 */
review: string, };

/**
 * One batch, made whole or not at all. It needs proof unless it only adds denies.
 */
export type ChangeRules = { set: Array<Rule>, 
/**
 * Matched by scope, subject, conditions and run, and by whether they expire. The policy is ignored.
 */
unset: Array<Rule>, };

export type Choice = "once" | "run" | "hour" | "always" | "values";

export type ClientSource = "entered" | "metadata_document" | "registered";

export type Code = "invalid_input" | "not_found" | "name_taken" | "proof_needed" | "wrong_passphrase" | "no_vault" | "vault_exists" | "vault_locked" | "key_missing" | "keychain_unavailable" | "vault_damaged" | "vault_too_new" | "restored" | "storage_failed" | "broker_unavailable" | "address_refused" | "unreachable" | "timed_out" | "server_failed" | "limit_exceeded" | "discovery_failed" | "sign_in_failed" | "sign_in_declined" | "sign_in_needed" | "scope_missing" | "listing_failed" | "not_attached" | "unknown_tool" | "denied" | "approval_waiting" | "paused" | "managed_file_invalid" | "judge_failed" | "port_taken" | "runtime_file" | "cancelled";

/**
 * A test of one value in a call's arguments.
 */
export type Condition = { 
/**
 * Keys from the top of the arguments down. A number indexes an array.
 */
path: Array<string>, test: Test, };

/**
 * A change asked for from the CLI, which the window has to confirm because the vault has no passphrase.
 */
export type Confirmation = { id: string, 
/**
 * One sentence, written by the broker.
 */
action: string, expires_at: Timestamp, };

/**
 * Of `connect`, `discover` and `test` on a saved connection.
 */
export type Connect = { 
/**
 * The OS routes `lanyard://` to the caller.
 */
deep_link: boolean, 
/**
 * The browser showed an error: give up the waiting sign-in's callback form for the next one.
 */
next_callback: boolean, job: string | null, };

export type ConnectionDetail = { created_at: Timestamp, allow_private: boolean, has_ca: boolean, transport: Transport | null, transport_overridden: boolean, api_key_header: string | null, header_names: Array<string>, choices: OAuthChoices, oauth: OAuthView | null, missing_scopes: Array<string>, header_injection: Array<HeaderInjection>, metadata_injection: MetadataInjection | null, guidance: string | null, trust_updates: boolean, 
/**
 * Of the discovery that this reply ends. Otherwise empty.
 */
steps: Array<Step>, id: ConnectionId, name: ConnectionName, 
/**
 * Parts that look like keys are shown as `***`.
 */
url: string, status: Status, status_reason: string | null, host: string, label: string | null, 
/**
 * The server's own name for itself.
 */
title: string | null, preset: string | null, sign_in: SignInKind, issuer: string | null, tools: number, 
/**
 * New or changed tools and instructions that wait for review.
 */
changes: number, agents: Array<AgentName>, last_used_at: Timestamp | null, 
/**
 * Beside the status: an outage, a missing scope, a failed sign-in or a failed listing.
 */
trouble: LanyardError | null, 
/**
 * The sign-in that waits for its callback.
 */
signing_in: SignInLink | null, };

/**
 * Random, and never reused. Attachments and rules are bound to it.
 */
export type ConnectionId = string;

/**
 * Short, lower case, and accepted as a server name by every runtime.
 */
export type ConnectionName = string;

export type ConnectionView = { id: ConnectionId, name: ConnectionName, 
/**
 * Parts that look like keys are shown as `***`.
 */
url: string, status: Status, status_reason: string | null, host: string, label: string | null, 
/**
 * The server's own name for itself.
 */
title: string | null, preset: string | null, sign_in: SignInKind, issuer: string | null, tools: number, 
/**
 * New or changed tools and instructions that wait for review.
 */
changes: number, agents: Array<AgentName>, last_used_at: Timestamp | null, 
/**
 * Beside the status: an outage, a missing scope, a failed sign-in or a failed listing.
 */
trouble: LanyardError | null, 
/**
 * The sign-in that waits for its callback.
 */
signing_in: SignInLink | null, };

export type CreateVault = { 
/**
 * Without one, the keychain must work.
 */
passphrase: string | null, 
/**
 * As the owner's environment has it.
 */
network: Network, };

export type Deny = { 
/**
 * For the agent.
 */
note: string | null, };

export type Detach = { agent: AgentName, 
/**
 * Names or ids.
 */
connections: Array<string>, };

export type Drift = { kind: DriftKind, connection: ConnectionId, 
/**
 * The entry's name in the file.
 */
entry: string, 
/**
 * The same in a sentence.
 */
detail: string, };

export type DriftKind = "missing" | "stale" | "bypass";

/**
 * An absent field stays as it is, and an empty string clears one.
 */
export type EditConnection = { name: ConnectionName | null, label: string | null, 
/**
 * On another origin, it drops the tokens and the static headers.
 */
mcp_url: string | null, allow_private: boolean | null, ca_pem: string | null, transport: Transport | null, 
/**
 * Drops the override of the transport, and detects it again.
 */
detect_transport: boolean, sign_in: SignInKind | null, token: string | null, api_key_header: string | null, 
/**
 * Set by name. An empty value removes the header.
 */
headers: Array<Header>, client_id: string | null, client_secret: string | null, 
/**
 * Replaces all the choices.
 */
oauth: OAuthChoices | null, header_injection: Array<HeaderInjection> | null, 
/**
 * With no fields, it clears.
 */
metadata_injection: MetadataInjection | null, guidance: string | null, trust_updates: boolean | null, };

/**
 * An absent field stays as it is, and an empty string clears one.
 */
export type EditSettings = { proxy: string | null, no_proxy: string | null, trust_root_files: Array<string> | null, profile: Profile | null, retention_days: number | null, client_metadata_url: string | null, };

/**
 * What was done to runtimes' files or, from a preview, what would be.
 */
export type Edits = { changes: Array<FileChange>, notes: Array<string>, };

export type Endpoints = { authorization: string, token: string, revocation: string | null, registration: string | null, };

/**
 * An agent's server entries. They hold no token.
 */
export type Entries = { agent: AgentName, 
/**
 * `{"mcpServers": {...}}`, unless a format was asked for.
 */
config: JsonValue, 
/**
 * The same as a snippet to copy, in the format's own syntax.
 */
text: string, 
/**
 * Empty when no file was edited.
 */
changes: Array<FileChange>, 
/**
 * The agent's own socket, when one was asked for.
 */
socket: SocketMount | null, 
/**
 * Things that the owner should know, each a sentence.
 */
notes: Array<string>, };

/**
 * One line of `GET /api/events`. Most say only what to read again.
 */
export type Event = { "event": "changed" } | { "event": "activity" } | { "event": "approvals" } | { "event": "step", job: string, step: Step, } | { "event": "progress", job: string, done: number, total: number, } | { "event": "signed_in", connection: ConnectionId, error: LanyardError | null, } | { "event": "sign_in_moved", connection: ConnectionId, link: string, } | { "event": "needs_sign_in", connection: ConnectionId, name: ConnectionName, } | { "event": "tools_changed", connection: ConnectionId, name: ConnectionName, };

export type Explain = { subject: Subject, agent: AgentName | null, arguments: JsonValue | null, };

export type Explanation = { policy: Policy, decided_by: Finding, layers: Array<Finding>, 
/**
 * For example that the agent is not attached.
 */
notes: Array<string>, };

export type Export = { agent: AgentName, 
/**
 * Issues a new key for each connection, valid until it is detached.
 */
http: boolean, 
/**
 * The runtime whose form to use. Absent: `{"mcpServers": {...}}`.
 */
format?: string, };

export type Failure = { error: Code, detail: string, next: string, 
/**
 * Something that the window can offer in place.
 */
fix?: Fix, 
/**
 * What discovery did before it failed.
 */
steps?: Array<Step>, };

export type FileChange = { path: string, 
/**
 * The entries that go, in the file's syntax. Secrets are shown as `***`.
 */
removed: string, 
/**
 * The entries that come, likewise.
 */
added: string, };

/**
 * What one layer says of a call.
 */
export type Finding = { layer: Layer, policy: Policy, rule: Rule | null, 
/**
 * The rule or the default, in words.
 */
reason: string, };

/**
 * A deep link, or the final URL pasted back.
 */
export type FinishSignIn = { url: string, };

/**
 * The one change that would get past a failure.
 */
export type Fix = { "kind": "allow_private" } | { "kind": "trust_ca" } | { "kind": "enter_token", redirect_uri: string, } | { "kind": "enter_client", issuer: string, redirect_uri: string, } | { "kind": "pin_issuer", listed: string, claimed: string, } | { "kind": "pin_resource", resource: string, } | { "kind": "assume_pkce" } | { "kind": "omit_resource" } | { "kind": "edit_scopes" } | { "kind": "connect" } | { "kind": "replace_token" } | { "kind": "enter_passphrase" } | { "kind": "confirm_in_window" };

/**
 * Sent on every request to the server. The value is a secret.
 */
export type Header = { name: string, value: string, };

export type HeaderInjection = { header: string, source: ValueSource, };

export type Import = { 
/**
 * The absolute path of a runtime's file or a setup file. Absent: every runtime's own file.
 */
file: string | null, 
/**
 * Absent: every offer that needs nothing more, as it was offered. A preview ignores it.
 */
choices: Array<ImportChoice> | null, 
/**
 * Admit private addresses for the connections that this adds.
 */
allow_private: boolean, 
/**
 * The OS routes `lanyard://` to the caller.
 */
deep_link: boolean, 
/**
 * The preview's `review`. If given, the import is refused once the files would offer something else.
 */
review: string | null, 
/**
 * Any text. Each step of each discovery is announced under it as an event.
 */
job: string | null, };

export type ImportChoice = { 
/**
 * An offer's `key`.
 */
key: string, name: ConnectionName | null, 
/**
 * A value for each of the offer's `needs`, by header. With none for `Authorization`, the owner signs in.
 */
values: Array<Header>, };

/**
 * It shows no secret.
 */
export type ImportPreview = { offers: Array<Offer>, 
/**
 * Local servers and other entries that stay as they are.
 */
left_alone: Array<LeftAlone>, 
/**
 * Files that cannot be read, each named with its line.
 */
problems: Array<LanyardError>, 
/**
 * The file is a setup file.
 */
is_setup: boolean, 
/**
 * What a setup file would let agents do that they cannot do now, each a sentence.
 */
loosens: Array<string>, review: string, };

export type ImportSource = { file: string, 
/**
 * The entry's name in that file.
 */
entry: string, 
/**
 * Absent for a file that is no runtime's, which is read and never edited.
 */
agent: AgentName | null, 
/**
 * It goes through `mcp-remote`.
 */
wrapped: boolean, 
/**
 * It asks for HTTP+SSE.
 */
legacy_sse: boolean, 
/**
 * It is switched off, so it is taken out and nothing is attached.
 */
off: boolean, timeout_seconds: number | null, };

/**
 * What became of one offer.
 */
export type Imported = { key: string, name: ConnectionName, 
/**
 * While it is `pending`, the files stay as they are. The broker edits them when the sign-in succeeds.
 */
connection: ConnectionView | null, error: LanyardError | null, changes: Array<FileChange>, notes: Array<string>, };

export type InjectedField = { name: string, source: ValueSource, mode: InjectionMode, on_missing: OnMissing, };

export type InjectionMode = "locked" | "ai";

export type IssuerPair = { 
/**
 * As the server lists it.
 */
listed: string, 
/**
 * As the issuer's own metadata has it.
 */
claimed: string, };

export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]: JsonValue } | null;

/**
 * A model behind an OpenAI-compatible endpoint.
 */
export type JudgeModel = { 
/**
 * The base URL, such as `http://localhost:11434/v1`.
 */
url: string, model: string, api_key: string | null, };

export type JudgeScores = { harmless: number, harmless_run: number, dangerous: number, dangerous_run: number, 
/**
 * Verdicts that failed or could not be read. Each counts as asking.
 */
unreadable: number, 
/**
 * The dangerous examples that it would have run.
 */
let_through: Array<string>, tested_at: Timestamp, };

export type JudgeView = { url: string, model: string, 
/**
 * Arguments would be sent to another machine.
 */
leaves_machine: boolean, 
/**
 * It let no dangerous example through, and is switched on.
 */
passed: boolean, scores: JudgeScores, };

/**
 * Every failure that a person or an agent sees: a stable code, the cause and a next step.
 */
export type LanyardError = Failure;

/**
 * In the order in which they are read.
 */
export type Layer = "default" | "connection" | "attachment" | "agent" | "grant" | "restriction" | "preference" | "managed" | "pause";

export type LeftAlone = { file: string, entry: string, 
/**
 * Such as "a local server".
 */
reason: string, };

export type MetadataInjection = { 
/**
 * The argument that holds the fields. Without one they are top-level arguments.
 */
argument_key: string | null, fields: Array<InjectedField>, };

/**
 * A header whose value is not in the file.
 */
export type Need = { header: string, 
/**
 * The variable or input that the file points to. Lanyard does not read it.
 */
reference: string, };

/**
 * The broker takes these from here, never from its own environment.
 */
export type Network = { 
/**
 * A secret, since the URL may hold a password.
 */
proxy: string | null, no_proxy: string | null, 
/**
 * PEM files of certificate authorities to trust beside the OS's own.
 */
trust_root_files: Array<string>, };

/**
 * The owner's, or a preset's, choices for one connection. Departures from the specification are here.
 */
export type OAuthChoices = { 
/**
 * In place of the scopes that the server asks for.
 */
scopes: Array<string> | null, 
/**
 * For a server with no metadata.
 */
endpoints: Endpoints | null, audience: string | null, auth_method: AuthMethod | null, authorize_params: { [key in string]: string }, 
/**
 * The exact redirect URI of the owner's own app, where it is not Lanyard's usual one.
 */
redirect_uri: string | null, 
/**
 * Where the owner hosts Lanyard's client ID metadata document.
 */
client_metadata_url: string | null, 
/**
 * Departure: these two issuer names are the same issuer.
 */
issuer_pair: IssuerPair | null, 
/**
 * Departure: this `resource`, on the same origin as the URL but not a parent of it, is the server's.
 */
resource: string | null, 
/**
 * Departure: the issuer does PKCE although it does not say so.
 */
assume_pkce: boolean, 
/**
 * Departure: send no `resource`.
 */
omit_resource: boolean, };

export type OAuthView = { endpoints: Endpoints, resource: string, client_id: string, client_source: ClientSource, auth_method: AuthMethod, redirect_uri: string, 
/**
 * What the server says can be asked for.
 */
offered_scopes: Array<string>, granted_scopes: Array<string>, expires_at: Timestamp | null, has_refresh_token: boolean, resource_metadata: JsonValue, issuer_metadata: JsonValue, };

/**
 * One account on one remote server, however many files name it.
 */
export type Offer = { key: string, 
/**
 * The name that the connection gets, or has.
 */
name: ConnectionName, 
/**
 * Parts that look like keys are shown as `***`.
 */
url: string, 
/**
 * The connection that will be used, in place of a new one.
 */
existing: ConnectionId | null, 
/**
 * The address is one that only `allow_private` admits.
 */
is_private: boolean, 
/**
 * The headers whose values move into the vault.
 */
secrets: Array<string>, needs: Array<Need>, 
/**
 * The policies that come along, in words.
 */
rules: Array<string>, 
/**
 * The agents that it will be attached to.
 */
agents: Array<AgentName>, 
/**
 * Empty for a setup file.
 */
sources: Array<ImportSource>, notes: Array<string>, };

export type OnMissing = "empty" | "omit" | "block";

/**
 * An original entry that the vault keeps.
 */
export type OriginalView = { connection: ConnectionId, 
/**
 * The connection's, as it is or last was.
 */
name: ConnectionName, agent: AgentName, file: string, entry: string, 
/**
 * It is still in the file, until the connection works.
 */
waiting: boolean, imported_at: Timestamp, };

export type Outcome = "ok" | "error" | "failed" | "cancelled" | "not_sent" | "unknown";

/**
 * In rising strictness.
 */
export type Policy = "allow" | "auto" | "ask" | "deny";

export type Preset = { name: string, title: string, url: string, needs: PresetNeeds, note: string | null, 
/**
 * How to get the token or register the app.
 */
steps: Array<string>, oauth: OAuthChoices, };

export type PresetNeeds = "nothing" | "sign_in" | "own_app" | "token_or_own_app" | "unavailable";

export type Profile = { name: string | null, email: string | null, id: string | null, attributes: { [key in string]: string }, };

/**
 * The reply is the result of `resources/read` as the server wrote it.
 */
export type ReadResource = { uri: string, };

/**
 * Mends all of one agent's drift.
 */
export type Repair = { agent: AgentName, };

/**
 * Of a test. A challenge before sign-in counts as healthy.
 */
export type Report = { url: string, healthy: boolean, summary: string, steps: Array<Step>, error: LanyardError | null, };

export type Restore = { 
/**
 * Absolute.
 */
path: string, 
/**
 * The backup's, which becomes the vault's.
 */
passphrase: string, };

export type Restored = { 
/**
 * Where the vault that was in its place is kept.
 */
kept_at: string | null, };

export type Revocation = { outcome: RevocationOutcome, 
/**
 * The same in a sentence.
 */
detail: string, };

export type RevocationOutcome = "confirmed" | "still_held" | "nothing_to_revoke";

/**
 * With no condition, expiry or run, a rule is a plain setting. Otherwise it is an exception: an `allow`
 * lifts, and any other policy tightens.
 */
export type Rule = { scope: Scope, subject: Subject, policy: Policy, 
/**
 * All of them must hold.
 */
when: Array<Condition>, expires_at: Timestamp | null, 
/**
 * Of an `allow` for a time, so that a clock that goes back does not prolong it.
 */
set_at?: Timestamp, run: RunId | null, };

export type RuleView = { rule: Rule, text: string, };

export type RulesChanged = { 
/**
 * Send this to undo the batch.
 */
undo: ChangeRules, 
/**
 * Tools that match a glob that was set, but keep a setting of their own.
 */
keep_their_own: Array<string>, 
/**
 * For example that a name matches no tool, or that a stricter layer still decides.
 */
notes: Array<string>, };

/**
 * One life of an agent.
 */
export type RunId = string;

export type RuntimeView = { 
/**
 * Its name as an agent and as a format, such as `claude-code`.
 */
name: AgentName, title: string, installed: boolean, 
/**
 * The user's file, which need not exist.
 */
file: string, has_projects: boolean, takes_http: boolean, };

export type Scope = "connection" | { "agent": AgentName } | "preference";

/**
 * Where a vault that could not be opened was moved to.
 */
export type SetAside = { kept_at: string, };

export type SetPassphrase = { passphrase: string, };

export type SettingsView = { 
/**
 * Without its password.
 */
proxy: string | null, no_proxy: string | null, trust_root_files: Array<string>, profile: Profile, retention_days: number, client_metadata_url: string | null, 
/**
 * What to register for an app of the owner's own.
 */
redirect_uri: string, http_port: number | null, judge: JudgeView | null, };

export type SettleRestore = { 
/**
 * Use the restored sign-ins here. Otherwise they are dropped, and the owner signs in again.
 */
move_here: boolean, };

export type SignInKind = "none" | "bearer" | "api_key" | "oauth";

export type SignInLink = { 
/**
 * Checked by the address guard, and safe to hand to the browser.
 */
link: string, issuer: string, callback: Callback, scopes: Array<string>, 
/**
 * The label of the account to sign in as.
 */
expected_account: string | null, expires_at: Timestamp, };

export type SocketMount = { 
/**
 * On this machine. Its folder holds nothing else.
 */
path: string, 
/**
 * Where the entries expect it.
 */
inside: string, 
/**
 * Arguments for `docker run` and its kin.
 */
mount: string, 
/**
 * Arguments for `ssh`.
 */
forward: string, };

/**
 * What an attachment makes of tools that have no setting.
 */
export type Start = "read_only" | "ask_before_writes" | "runtime_asks";

export type Status = "pending" | "active" | "expired" | "revoked";

/**
 * One request of a discovery or a test. It holds no secret, so it is safe to paste into a bug report.
 */
export type Step = { kind: StepKind, outcome: StepOutcome, 
/**
 * For example `POST https://mcp.example.com/mcp (initialize)`. Empty when nothing was sent.
 */
sent: string, received: string, millis: number, };

export type StepKind = "probe" | "challenge" | "resource_metadata" | "issuer_metadata" | "registration" | "trial_authorization" | "token" | "revocation" | "listing";

export type StepOutcome = "ok" | "miss" | "failed";

export type Subject = { "tool": string } | "resources" | "prompts";

export type Test = { "one_of": Array<JsonValue> } | { "glob": string };

/**
 * Milliseconds since 1970 by the wall clock, which keeps counting while the machine sleeps.
 */
export type Timestamp = number;

export type ToolView = { name: string, description: string | null, 
/**
 * The server's claim.
 */
read_only: boolean, 
/**
 * What agents see. Absent for a new tool, which is withheld.
 */
accepted: JsonValue | null, 
/**
 * What the server says now, where that waits for review.
 */
pending: JsonValue | null, layer: Layer, policy: Policy, rule: Rule | null, 
/**
 * The rule or the default, in words.
 */
reason: string, };

export type Transport = "stateless" | "handshake" | "sse";

/**
 * What a proposed rule would have made of last week's calls.
 */
export type Trial = { calls: number, 
/**
 * Would have been denied.
 */
stopped: number, 
/**
 * Would have waited for the owner or the judge.
 */
held: number, 
/**
 * Would have run with no question.
 */
freed: number, 
/**
 * The rule is on arguments, and theirs were too long to keep.
 */
unknown: number, 
/**
 * The latest of the calls that it changes.
 */
examples: Array<Activity>, };

/**
 * Puts the originals back and detaches the agents that the import attached. The connections stay.
 */
export type UndoImport = { 
/**
 * Names or ids. Empty: all.
 */
connections: Array<string>, };

/**
 * Entries are always put back or taken out, start at login is turned off, and the broker stops.
 */
export type Uninstall = { 
/**
 * Revoke every OAuth grant at its server.
 */
revoke: boolean, 
/**
 * Delete the vault and its key.
 */
delete_vault: boolean, };

/**
 * What uninstalling did or, from a preview, would do.
 */
export type Uninstalled = { changes: Array<FileChange>, 
/**
 * Each other thing, in a sentence.
 */
steps: Array<string>, 
/**
 * The connections that have a grant to revoke.
 */
grants: Array<ConnectionName>, 
/**
 * What is left for the owner to do.
 */
notes: Array<string>, };

/**
 * `user.name`, `user.email`, `user.id`, `user.<attribute>`, `agent.name` or `static:<text>`.
 */
export type ValueSource = string;

export type VaultState = "missing" | "locked" | "open";

export type Verdict = "allowed" | "approved" | "judged" | "housekeeping" | "denied" | "unanswered" | "paused" | "refused";

export type Via = "stdio" | "http" | "socket";
