// The broker is killed at seeded moments while rules change and writes go out. CRASH_ROUNDS sets how often.
import { expect, test } from "vitest";
import { lend } from "../relay/lend.ts";
import { ScriptedServer } from "../servers/scripted.ts";
import { Home, Keyring, RawAgent, type RuleView, sleep } from "../support/index.ts";

const ROUNDS = Number(process.env.CRASH_ROUNDS ?? 6);

test(
  "nothing acknowledged is lost, and no write goes out unrecorded",
  { timeout: ROUNDS * 20_000 },
  async () => {
    const [server, home] = [await ScriptedServer.start(), await Home.open((await Keyring.start()).env)];
    const connection = await lend(home, server.url, { start: "runtime_asks" });
    const acknowledged: string[] = [];
    let [seed, count] = [2027, 0];

    for (let round = 0; round < ROUNDS; round++) {
      const agent = await RawAgent.start(connection.entry);
      let isKilling = false;
      const until = async (step: () => Promise<unknown>) => {
        while (!isKilling) await step();
      };
      const setRule = async () => {
        const tool = `tool-${count++}`;
        const set = [{ scope: "connection", subject: { tool }, policy: "deny" }];
        await home.apiWithoutProof.post(`${connection.route}/rules`, { set });
        acknowledged.push(tool);
      };
      const write = () => agent.call("write", { n: count++ });
      await Promise.all([setRule(), write()]);
      const work = Promise.allSettled([until(setRule), until(write), until(write)]);
      seed = (seed * 48_271) % 2_147_483_647;
      await sleep(seed % 100);
      isKilling = true;
      await home.killBroker();
      await work;
      await agent.process.stop();
    }

    await home.json(["broker"]);
    const rules = await home.apiWithoutProof.get<RuleView[]>(`${connection.route}/rules`);
    const kept = new Set(rules.map(({ text }) => text));
    expect(acknowledged.filter((tool) => !kept.has(`deny ${tool}`))).toEqual([]);
    const { text } = await home.apiWithoutProof.send("GET", "/api/activity/jsonl?search=write");
    const recorded = new Set(text.match(/n\\":\d+/g));
    const sent = server.calls.map(({ message }) => (message.params?.arguments as { n: number }).n);
    expect(sent.length).toBeGreaterThanOrEqual(ROUNDS);
    expect(sent.filter((n) => !recorded.has(`n\\":${n}`))).toEqual([]);
  },
);
