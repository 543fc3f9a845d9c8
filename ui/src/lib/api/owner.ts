// The owner API, a function for each route. docs/owner-api.md describes them.

import { passphrasePrompt } from "../state/passphrase.svelte";
import { asError } from "./errors";
import { request, type Method } from "./shell";
import type * as T from "./types";

/** Fields that are left out take the broker's defaults. */
export type Some<Body, Needed extends keyof Body = never> = Partial<Body> & Pick<Body, Needed>;
export type Filter = Partial<T.ActivityFilter>;

async function sendText(method: Method, path: string, body: string, signal?: AbortSignal): Promise<string> {
  try {
    return await request(method, `/api/${path}`, body, signal);
  } catch (thrown) {
    if (asError(thrown).error !== "proof_needed") throw thrown;
    await passphrasePrompt.ask();
    return request(method, `/api/${path}`, body, signal);
  }
}

async function send<Reply>(method: Method, path: string, body: unknown = null, signal?: AbortSignal) {
  return JSON.parse(await sendText(method, path, JSON.stringify(body), signal)) as Reply;
}

export const get = <Reply>(path: string) => send<Reply>("GET", path);
export const post = <Reply = null>(path: string, body?: unknown, signal?: AbortSignal) =>
  send<Reply>("POST", path, body, signal);

export function query(fields: Record<string, string | number | boolean | null | undefined>): string {
  const given = Object.entries(fields).filter(([, value]) => value != null && value !== "");
  return new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString();
}

export const status = () => get<T.BrokerStatus>("status");
export const lock = () => post<T.BrokerStatus>("vault/lock");
export const setPassphrase = (body: T.SetPassphrase) => post<T.BrokerStatus>("vault/passphrase", body);
export const backUp = (body: T.BackUp) => post<T.BackedUp>("vault/backup", body);
export const restore = (body: T.Restore) => post<T.Restored>("vault/restore", body);
export const settleRestore = (body: T.SettleRestore) => post<T.BrokerStatus>("vault/settle", body);
export const setAside = () => post<T.SetAside>("vault/set-aside");
export const settings = () => get<T.SettingsView>("settings");
export const editSettings = (body: Some<T.EditSettings>) => send<T.SettingsView>("PATCH", "settings", body);
export const confirmations = () => get<T.Confirmation[]>("confirmations");
export const confirm = (id: string) => post(`confirmations/${id}/confirm`);
export const refuse = (id: string) => post(`confirmations/${id}/refuse`);

export const presets = () => get<T.Preset[]>("presets");
export const clientMetadata = (url: string) => get<T.JsonValue>(`client-metadata?${query({ url })}`);
export const connections = () => get<T.ConnectionView[]>("connections");
export const add = (body: Some<T.AddConnection, "mcp_url">, signal: AbortSignal) =>
  post<T.ConnectionDetail>("connections", body, signal);
export const testUnsaved = (body: Some<T.AddConnection, "mcp_url">, signal: AbortSignal) =>
  post<T.Report>("test", body, signal);
export const connection = (id: string) => get<T.ConnectionDetail>(`connections/${id}`);
export const edit = (id: string, body: Some<T.EditConnection>) =>
  send<T.ConnectionDetail>("PATCH", `connections/${id}`, body);
export const remove = (id: string) => send<T.Revocation>("DELETE", `connections/${id}`);
export const rediscover = (id: string, body: Some<T.Connect>, signal: AbortSignal) =>
  post<T.ConnectionDetail>(`connections/${id}/discover`, body, signal);
export const test = (id: string, body: Some<T.Connect>, signal: AbortSignal) =>
  post<T.Report>(`connections/${id}/test`, body, signal);
export const connect = (id: string, body: Some<T.Connect>, signal: AbortSignal) =>
  post<T.SignInLink | null>(`connections/${id}/connect`, body, signal);
export const giveUpSignIn = (id: string) => send<null>("DELETE", `connections/${id}/connect`);
export const finishSignIn = (body: T.FinishSignIn) => post<T.ConnectionDetail>("callback", body);
export const revoke = (id: string) => post<T.Revocation>(`connections/${id}/revoke`);

/** It has only the definitions that wait for review. */
export const catalogue = (id: string, agent?: string) =>
  get<T.CatalogueView>(`connections/${id}/tools?${query({ agent, brief: true })}`);
export const tool = async (id: string, tool: string, agent?: string) =>
  (await get<T.CatalogueView>(`connections/${id}/tools?${query({ agent, tool })}`)).tools.find(
    ({ name }) => name === tool,
  );
export const refreshTools = (id: string, signal: AbortSignal) =>
  post<T.CatalogueView>(`connections/${id}/tools/refresh`, null, signal);
export const accept = (id: string, body: Some<T.AcceptChanges, "review">) =>
  post<T.CatalogueView>(`connections/${id}/tools/accept`, body);
/** The arguments and the result stay JSON text, since JavaScript would round big numbers. */
export const call = (id: string, tool: string, json: string, signal: AbortSignal) =>
  sendText("POST", `connections/${id}/call`, `{"tool":${JSON.stringify(tool)},"arguments":${json}}`, signal);
export const read = (id: string, body: T.ReadResource, signal: AbortSignal) =>
  sendText("POST", `connections/${id}/read`, JSON.stringify(body), signal);

export const attachments = () => get<T.Attachment[]>("attachments");
export const attach = (body: Some<T.Attach, "agent" | "connections">) => post<T.Entries>("attach", body);
export const detach = (body: T.Detach) => post<T.Edits>("detach", body);
export const exportEntries = (body: T.Export) => post<T.Entries>("export", body);
export const repairHttp = () => post("http/repair");

export const rules = (id: string) => get<T.RuleView[]>(`connections/${id}/rules`);
export const changeRules = (id: string, body: Some<T.ChangeRules>) =>
  post<T.RulesChanged>(`connections/${id}/rules`, body);
export const explain = (id: string, body: T.Explain) =>
  post<T.Explanation>(`connections/${id}/explain`, body);
export const tryRule = (id: string, rule: T.Rule) => post<T.Trial>(`connections/${id}/try`, rule);
export const approvals = () => get<T.Approval[]>("approvals");
export const approve = (id: string, body: T.Approve) => post(`approvals/${id}/approve`, body);
export const deny = (id: string, body: T.Deny) => post(`approvals/${id}/deny`, body);
export const pause = () => post<T.BrokerStatus>("pause");
export const resume = () => post<T.BrokerStatus>("resume");
export const testJudge = (body: T.JudgeModel, job: string, signal: AbortSignal) =>
  post<T.JudgeView>(`judge?${query({ job })}`, body, signal);
export const removeJudge = () => send<null>("DELETE", "judge");

export const activity = (filter: Filter) => get<T.Activity[]>(`activity?${query(filter)}`);
export const activityHours = (filter: Filter) => get<T.ActivityHour[]>(`activity/hours?${query(filter)}`);
