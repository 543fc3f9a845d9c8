import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { expect } from "vitest";
import { lendScripted } from "../relay/lend.ts";
import { type BrokerStatus, Home, output, processes, Running, until } from "../support/index.ts";
import { type Environment, LANYARD, sleep } from "../support/index.ts";
import type { Flood } from "./flood.ts";

export const MIB = 1 << 20;

/** The process of a home's running broker. */
export class Broker {
  readonly home: Home;
  readonly pid: number;

  private constructor(home: Home, pid: number) {
    this.home = home;
    this.pid = pid;
  }

  static async of(home: Home): Promise<Broker> {
    return new Broker(home, (await home.apiWithoutProof.get<BrokerStatus>("/api/status")).pid);
  }

  /** Starts it through `wrapper` and with `env`, neither of which reaches one that a client starts. */
  static async serve(home: Home, wrapper: string[], env: Environment = {}): Promise<Broker> {
    const [program = LANYARD, ...args] = [...wrapper, LANYARD, "--home", home.path, "broker", "serve"];
    await new Running(program, args, { env: { ...home.env, ...env } }).printed(/"Ok"/);
    return Broker.of(home);
  }

  /** Whether this very process still answers. A bridge would quietly start another. */
  async isAlive(): Promise<boolean> {
    return (await Broker.of(this.home).catch(() => undefined))?.pid === this.pid;
  }

  /** Resident memory. */
  get mebibytes(): number {
    return Number(/^VmRSS:\s+(\d+)/m.exec(readFileSync(`/proc/${this.pid}/status`, "utf8"))?.[1]) / 1024;
  }

  /** Returns once it takes no more of the flood, and not for being busy. */
  async holdsBack(flood: Flood): Promise<void> {
    const progress = async () => {
      const stat = await readFile(`/proc/${this.pid}/stat`, "utf8").catch(() => "");
      const [user, system] = stat.split(" ").slice(13);
      return `${flood.bytes} ${user} ${system}`;
    };
    await until("the flood to be held back", async () => {
      const before = await progress();
      await sleep(500);
      return before === (await progress());
    });
  }

  async kill(): Promise<void> {
    process.kill(this.pid, "SIGKILL");
    const isRunning = () => processes().some(({ pid, args }) => pid === this.pid && args.includes("serve"));
    await until("the broker to end", () => !isRunning());
  }
}

/**
 * A home whose broker dies if it takes more memory than this. `expectServing` shows that it has not, and that a
 * bystander, another agent on another connection, gets its answers.
 */
export async function cappedHome(mebibytes: number) {
  const home = await Home.open();
  const broker = await Broker.of(home);
  // This is also the first proof, whose Argon2 needs more memory than most caps leave.
  const { agent } = await lendScripted(home, {}, { start: "runtime_asks" });
  await output("prlimit", [`--pid=${broker.pid}`, `--data=${mebibytes * MIB}`]);
  const expectServing = async () => {
    expect(await broker.isAlive(), `the broker lives within ${mebibytes} MiB`).toBe(true);
    expect(await agent.told("write", { by: "bystander" })).toBe('{"by":"bystander"}');
  };
  await expectServing();
  return { home, broker, expectServing };
}
