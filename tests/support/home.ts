import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Browser } from "./browser.ts";
import { defer, temporaryDirectory } from "./cleanup.ts";
import { OwnerApi } from "./owner-api.ts";
import { LANYARD, SYSTEM_PATH } from "./paths.ts";
import { type Environment, type Finished, Running, type RunOptions } from "./process.ts";
import type { BrokerStatus, Entry, LanyardError } from "./types.ts";
import { until } from "./wait.ts";

/** A throw-away user with a Lanyard home, a passphrase, a browser and no keychain. */
export class Home {
  /** `HOME`. */
  readonly user: string;
  /** `LANYARD_HOME`. */
  readonly path: string;
  readonly passphrase = "correct horse battery staple";
  readonly socket: string;
  readonly browser = new Browser();
  readonly env: Environment;
  /** Sends the passphrase as proof. */
  readonly api: OwnerApi;
  readonly apiWithoutProof: OwnerApi;
  /** Everything that commands printed and that the owner API replied. */
  readonly seen: string[] = [];

  /** Starts nothing. `env` is laid over the environment of every command. */
  constructor(env: Environment = {}) {
    const directory = temporaryDirectory();
    this.user = join(directory, "user");
    this.path = join(this.user, ".lanyard");
    this.socket = join(this.path, "run/owner.sock");
    mkdirSync(this.user);
    writeFileSync(join(directory, "passphrase"), `${this.passphrase}\n`, { mode: 0o600 });
    this.env = {
      PATH: SYSTEM_PATH,
      HOME: this.user,
      LANYARD_HOME: this.path,
      LANYARD_PASSPHRASE_FILE: join(directory, "passphrase"),
      BROWSER: this.browser.program,
      // With no bus named, the broker would find the real user's keychain on the standard one.
      DBUS_SESSION_BUS_ADDRESS: `unix:abstract=${directory}/no-bus`,
      ...env,
    };
    const authorization = `Basic ${btoa(`owner:${this.passphrase}`)}`;
    this.api = new OwnerApi(this.socket, { authorization }, this.seen);
    this.apiWithoutProof = new OwnerApi(this.socket, {}, this.seen);
    defer(() => this.killBroker());
  }

  /** A home with a running broker and an open vault. */
  static async open(env: Environment = {}): Promise<Home> {
    const home = new Home(env);
    await home.json(["broker"]);
    await home.api.post("/api/vault", { passphrase: home.passphrase });
    return home;
  }

  /** Starts `lanyard`, and leaves its standard input open unless there is `input`. */
  start(args: string[], options: RunOptions = {}): Running {
    const running = new Running(LANYARD, args, {
      cwd: this.user,
      ...options,
      env: { ...this.env, ...options.env },
    });
    void running.ended.then(({ stdout, stderr }) => this.seen.push(stdout, stderr));
    return running;
  }

  /** Runs `lanyard` to its end, whatever its exit code. */
  run(args: string[], options: RunOptions = {}): Promise<Finished> {
    return this.start(args, { input: "", ...options }).ended;
  }

  /** Runs a command that must succeed, with `--json`. */
  async json<T>(args: string[], options?: RunOptions): Promise<T> {
    const { code, stdout, stderr } = await this.run(["--json", ...args], options);
    if (code !== 0) throw new Error(`lanyard ${args.join(" ")} exited with ${code}:\n${stdout}${stderr}`);
    return JSON.parse(stdout) as T;
  }

  /** Runs a command that must fail, with `--json`. */
  async fails(args: string[], options?: RunOptions): Promise<LanyardError> {
    const { code, stdout, stderr } = await this.run(["--json", ...args], options);
    if (code === 0) throw new Error(`lanyard ${args.join(" ")} should have failed:\n${stdout}${stderr}`);
    return JSON.parse(stderr.slice(stderr.search(/^\{/m))) as LanyardError;
  }

  /** Attaches a connection, and returns the entry that `lanyard export` then prints for it. */
  async entry(connection: string, agent = "tester"): Promise<Entry> {
    await this.json(["attach", connection, "--agent", agent]);
    const { stdout } = await this.run(["export", "--agent", agent]);
    const entry = (JSON.parse(stdout) as { mcpServers: Record<string, Entry> }).mcpServers[connection];
    if (!entry) throw new Error(`No entry for ${connection} in ${stdout}`);
    return entry;
  }

  /** Stops the broker in good order, and starts and unlocks another. */
  async restartBroker(): Promise<BrokerStatus> {
    await this.json(["broker", "stop"]);
    await this.json(["unlock"]);
    return this.api.get("/api/status");
  }

  /** Ends this home's broker as a crash would. */
  async killBroker(): Promise<void> {
    const brokers = () =>
      processes().filter(({ args }) => args.includes(this.path) && args.includes("serve"));
    for (const { pid } of brokers()) process.kill(pid, "SIGKILL");
    await until("the broker to end", () => brokers().length === 0);
  }
}

/** Every running process's argument list, as any user of the machine can read it. */
export function processes(): { pid: number; args: string[] }[] {
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        return [{ pid: Number(pid), args: readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0") }];
      } catch {
        // It ended in between.
        return [];
      }
    });
}
