// The broker is killed at seeded moments. CRASH_ROUNDS sets how often in each test, and CRASH_SEED which moments.
import { readdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { lend } from "../relay/lend.ts";
import { UserFile } from "../runtimes/support.ts";
import { Misbehaving } from "../servers/misbehaving/index.ts";
import { ScriptedServer } from "../servers/scripted.ts";
import { Account } from "../sign-in/account.ts";
import { type BrokerStatus, type ConnectionDetail, Home, Keyring, OwnerApi } from "../support/index.ts";
import { RawAgent, type RuleView, sleep, until, visit } from "../support/index.ts";
import { Broker } from "./broker.ts";

const ROUNDS = Number(process.env.CRASH_ROUNDS ?? 4);
const options = { timeout: 60_000 + ROUNDS * 20_000 };
let seed = Number(process.env.CRASH_SEED ?? 2027);

async function homeWithKeychain(): Promise<Home> {
  return Home.open((await Keyring.start()).env);
}

async function restart(home: Home): Promise<void> {
  await home.json(["broker"]);
  const { vault, problems } = await until("the vault to open", async () => {
    const status = await home.api.get<BrokerStatus>("/api/status");
    return status.vault === "open" && status;
  });
  expect({ vault, problems }).toEqual({ vault: "open", problems: [] });
}

/** Repeats the steps side by side, kills the broker among them, and starts another. Only the kill may fail a step. */
async function crashDuring(home: Home, ...steps: (() => Promise<unknown>)[]): Promise<void> {
  const broker = await Broker.of(home);
  // Once undisturbed, so that the kill falls within a step's usual time on a machine of any speed.
  const began = performance.now();
  await Promise.all(steps.map((step) => step()));
  seed = (seed * 48_271) % 2_147_483_647;
  const delay = (performance.now() - began) * 3 * (seed / 2_147_483_647);
  let isKilled = false;
  const repeat = async (step: () => Promise<unknown>) => {
    while (!isKilled)
      await step().catch((failure: Error) => (isKilled ? undefined : Promise.reject(failure)));
  };
  const kill = async () => {
    await sleep(delay);
    isKilled = true;
    await broker.kill();
  };
  await Promise.all([kill(), ...steps.map(repeat)]);
  await restart(home);
}

test("nothing acknowledged is lost, and no write goes out unrecorded", options, async () => {
  const [server, home] = [await ScriptedServer.start(), await homeWithKeychain()];
  const connection = await lend(home, server.url, { start: "runtime_asks" });
  const acknowledged: string[] = [];
  let count = 0;

  const setRule = async () => {
    const tool = `tool-${count++}`;
    const set = [{ scope: "connection", subject: { tool }, policy: "deny" }];
    await home.apiWithoutProof.post(`${connection.route}/rules`, { set });
    acknowledged.push(tool);
  };
  for (let round = 0; round < ROUNDS; round++) {
    const agent = await RawAgent.start(connection.entry);
    // Several at once, since an agent looks for its answers only now and then.
    const write = () => Promise.all(Array.from({ length: 20 }, () => agent.call("write", { n: count++ })));
    await crashDuring(home, setRule, write, write);
    await agent.process.stop();
  }

  const rules = await home.apiWithoutProof.get<RuleView[]>(`${connection.route}/rules`);
  const kept = new Set(rules.map(({ text }) => text));
  expect(acknowledged.filter((tool) => !kept.has(`deny ${tool}`))).toEqual([]);
  const { text } = await home.apiWithoutProof.send("GET", "/api/activity/jsonl?search=write");
  const recorded = new Set(text.match(/n\\":\d+/g));
  const sent = server.calls.map(({ message }) => (message.params?.arguments as { n: number }).n);
  expect(sent.length).toBeGreaterThanOrEqual(ROUNDS);
  expect(sent.filter((n) => !recorded.has(`n\\":${n}`))).toEqual([]);
  console.log(`${ROUNDS} kills among ${acknowledged.length} rules and ${sent.length} writes`);
});

test("a sign-in that was confirmed lasts, and one that was cut short can be finished", options, async () => {
  const [server, home] = [await Misbehaving.start(), await homeWithKeychain()];
  const cutShort: Record<string, number> = {};
  let count = 0;

  for (let round = 0; round < ROUNDS; round++) {
    const tries: { name: string; stage: "adding" | "connecting" | "consenting" | "signed in" }[] = [];
    await crashDuring(home, async () => {
      const it: (typeof tries)[number] = { name: `account-${count++}`, stage: "adding" };
      tries.push(it);
      const account = await Account.add(home, server.url, { name: it.name });
      it.stage = "connecting";
      const { link } = await account.link();
      it.stage = "consenting";
      expect((await visit(link)).status).toBe(200);
      it.stage = "signed in";
    });

    for (const { name, stage } of tries) {
      if (stage !== "signed in") cutShort[stage] = (cutShort[stage] ?? 0) + 1;
      const found = await home.api.send<ConnectionDetail>("GET", `/api/connections/${name}`);
      if (stage === "adding" && found.status === 404) continue;
      expect(found.status, `${name}, killed at "${stage}"`).toBe(200);
      const account = new Account(home, found.body);
      const { status, signing_in } = found.body;
      if (stage === "signed in") expect(status).toBe("active");
      else if (signing_in) expect((await visit(signing_in.link)).status).toBe(200);
      else if (status === "pending") await account.signIn();
      expect(await account.call()).toMatch(/^account-\d+$/);
      await home.api.ok("DELETE", account.path);
    }
  }
  console.log(`${ROUNDS} kills among ${count} sign-ins, cut short while`, cutShort);
});

describe("with a refresh token that works once", () => {
  async function signedIn() {
    const [server, home] = [await Misbehaving.start(), await homeWithKeychain()];
    const account = await Account.connected(home, server.url);
    const refresh = () => {
      server.issuer.dropAccessTokens();
      return account.call();
    };
    return { server, home, account, refresh };
  }

  test("the only sign-out is a kill between the rotation and its saving", options, async () => {
    const { server, home, account, refresh } = await signedIn();
    const issued = (kind: string) => server.issuer.secrets.filter((secret) => secret.startsWith(kind));
    let signOuts = 0;

    for (let round = 0; round < ROUNDS; round++) {
      await crashDuring(home, refresh);
      const failure = await refresh().then(
        () => undefined,
        (failure: Error) => failure,
      );
      if (!failure) continue;
      signOuts++;
      expect(failure.message).toContain("sign_in_needed");
      // It has lost the last reply alone, and had not acted on that.
      expect(server.refreshes.at(-1)?.params.get("refresh_token")).toBe(issued("refresh").at(-2));
      const used = server.seen("mcp").map(({ headers }) => headers.authorization);
      expect(used).not.toContain(`Bearer ${issued("access").at(-1)}`);
      await account.signIn();
    }
    console.log(`${ROUNDS} kills among ${server.refreshes.length} refreshes, with ${signOuts} sign-outs`);
  });

  test("a kill at the first use of the new token signs nobody out", async () => {
    const { server, home, refresh } = await signedIn();
    const broker = await Broker.of(home);
    server.quirks.mcp = async (_, usual) => {
      const answer = usual();
      if (answer.status === 401) return answer;
      server.quirks.mcp = undefined;
      await broker.kill();
      return answer;
    };
    await expect(refresh()).rejects.toThrow();
    await restart(home);
    expect(await refresh()).toBe("account-1");
    expect(server.refreshes).toHaveLength(2);
  });

  test("a kill before the reply is a sign-out that says so", async () => {
    const { server, home, account, refresh } = await signedIn();
    const broker = await Broker.of(home);
    server.quirks.token = async (_, usual) => {
      server.quirks.token = undefined;
      await broker.kill();
      return usual();
    };
    await expect(refresh()).rejects.toThrow();
    await restart(home);
    expect((await account.callFails()).error).toBe("sign_in_needed");
    expect((await account.show()).status).toBe("revoked");
    await account.signIn();
    expect(await refresh()).toBe("account-2");
  });
});

test("a runtime's file is never half written, and no draft stays beside it", options, async () => {
  const home = await homeWithKeychain();
  const { name } = await lend(home, (await ScriptedServer.start()).url);
  const api = new OwnerApi(home.socket, {
    authorization: `Basic ${btoa(`owner:${home.passphrase}`)}`,
    "lanyard-places": new URLSearchParams({ HOME: home.user }).toString(),
  });
  const long = "The person's own. ".repeat(5000);
  const runtimes = [
    { agent: "cursor", path: ".cursor/mcp.json", detached: `{\r\n\t"note": "${long}"\r\n}` },
    { agent: "codex", path: ".codex/config.toml", detached: `# Mine\nnote = "${long}"\n` },
  ].map((it) => ({ ...it, file: new UserFile(home, it.path, it.detached), attached: "", may: [""] }));
  type Runtime = (typeof runtimes)[number];
  const edit = async (it: Runtime, verb: "attach" | "detach") => {
    it.may = [it.attached, it.detached];
    await api.post(`/api/${verb}`, { agent: it.agent, connections: [name] });
    it.may = [it[`${verb}ed`]];
  };
  const toggle = (it: Runtime) => edit(it, "attach").then(() => edit(it, "detach"));
  const brief = (text: string) => text.replace(long, "…");
  for (const it of runtimes) {
    await edit(it, "attach");
    it.attached = it.file.text;
    expect(it.attached).toContain(name);
  }

  let wereAttached = 0;
  for (let round = 0; round < ROUNDS; round++) {
    await crashDuring(home, ...runtimes.map((it) => () => toggle(it)));
    for (const it of runtimes) {
      expect(it.may.map(brief)).toContain(brief(it.file.text));
      if (it.file.text === it.attached) wereAttached++;
      await edit(it, "detach");
      expect(brief(it.file.text)).not.toContain(name);
      // A kill between an edit and its record may leave the emptied map of servers behind.
      it.file.write(it.detached);
    }
  }
  console.log(`${ROUNDS} kills among edits of two files, which left an entry ${wereAttached} times`);
  for (const it of runtimes) {
    await toggle(it);
    expect(readdirSync(dirname(it.file.path))).toEqual([basename(it.path)]);
  }
});
