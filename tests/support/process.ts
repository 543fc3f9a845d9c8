import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { defer } from "./cleanup.ts";
import { SYSTEM_PATH } from "./paths.ts";
import { until } from "./wait.ts";

/** A variable set to `undefined` is left out. */
export type Environment = Record<string, string | undefined>;

export interface RunOptions {
  /** The whole environment. Nothing is inherited. */
  env?: Environment;
  cwd?: string;
  /** Written to standard input, which is then closed. */
  input?: string;
}

export interface Finished {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** A child process that is ended at clean-up. */
export class Running {
  readonly child: ChildProcessWithoutNullStreams;
  readonly ended: Promise<Finished>;
  stdout = "";
  stderr = "";
  hasEnded = false;

  constructor(program: string, args: string[], { env = { PATH: SYSTEM_PATH }, cwd, input }: RunOptions = {}) {
    // In a session of its own it has no terminal to prompt on.
    this.child = spawn(program, args, { env, cwd, detached: true });
    this.child.stdout.setEncoding("utf8").on("data", (text: string) => (this.stdout += text));
    this.child.stderr.setEncoding("utf8").on("data", (text: string) => (this.stderr += text));
    this.child.on("error", (failure) => (this.stderr += failure.message));
    // A child may end without reading its input.
    this.child.stdin.on("error", () => undefined);
    if (input !== undefined) this.child.stdin.end(input);
    this.ended = new Promise((resolve) =>
      this.child.on("close", (code) => {
        this.hasEnded = true;
        resolve({ code, stdout: this.stdout, stderr: this.stderr });
      }),
    );
    defer(() => this.stop("SIGKILL"));
  }

  /** Waits for `pattern` on either output. */
  printed(pattern: RegExp): Promise<RegExpExecArray> {
    return this.until(String(pattern), () => pattern.exec(`${this.stdout}\n${this.stderr}`));
  }

  /** Like `until`, but fails with the child's output once it has ended. */
  until<T>(what: string, look: () => T | Promise<T>, millis?: number) {
    const whileRunning = async () => {
      const hadEnded = this.hasEnded;
      const seen = await look();
      if (seen || !hadEnded) return seen;
      throw new Error(
        `${this.child.spawnargs.join(" ")} ended before ${what}:\n${this.stdout}${this.stderr}`,
      );
    };
    return until(what, whileRunning, millis);
  }

  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    const { child } = this;
    if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
    const exited = new Promise((resolve) => child.once("exit", resolve));
    process.kill(-child.pid, signal);
    await exited;
  }
}

/** Runs a program to its end, whatever its exit code. */
export function run(program: string, args: string[], options: RunOptions = {}): Promise<Finished> {
  return new Running(program, args, { input: "", ...options }).ended;
}

/** Runs a program that must succeed, and returns its standard output. */
export async function output(program: string, args: string[], options?: RunOptions): Promise<string> {
  const { code, stdout, stderr } = await run(program, args, options);
  if (code !== 0) throw new Error(`${program} ${args.join(" ")} exited with ${code}:\n${stdout}${stderr}`);
  return stdout;
}
