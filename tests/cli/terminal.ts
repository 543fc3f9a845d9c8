import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  type Environment,
  type Home,
  LANYARD,
  output,
  Running,
  temporaryDirectory,
} from "../support/index.ts";

/** `lanyard` on a real pseudo-terminal, which util-linux's `script` provides, with no passphrase file. */
export class Terminal {
  readonly #script: Running;
  readonly #nameFile = join(temporaryDirectory(), "tty");
  #answered = 0;

  /** `before` is shell text that goes in front of the command, such as the start of a pipeline. */
  constructor(home: Home, args: string[], env: Environment = {}, before = "exec") {
    const words = [LANYARD, ...args].map((word) => `'${word.replaceAll("'", "'\\''")}'`);
    const command = `tty > '${this.#nameFile}'; ${before} ${words.join(" ")}`;
    this.#script = new Running("script", ["-qefc", command, "/dev/null"], {
      env: { ...home.env, LANYARD_PASSPHRASE_FILE: undefined, TERM: "xterm", NO_COLOR: "1", ...env },
    });
  }

  get screen(): string {
    return this.#script.stdout.replaceAll("\r\n", "\n");
  }

  /** Waits for the question, and for the terminal to stop echoing, and then presses the keys. */
  async answer(question: string, keys: string): Promise<void> {
    await this.#script.until(question, () => this.screen.includes(question, this.#answered));
    await this.#script.until("echo to be off", async () => / -echo /.test(await this.#modes()));
    this.#answered = this.screen.length;
    this.type(keys);
  }

  type(keys: string): void {
    this.#script.child.stdin.write(keys);
  }

  async exitCode(): Promise<number | null> {
    return (await this.#script.ended).code;
  }

  #modes(): Promise<string> {
    return output("stty", ["-a", "-F", readFileSync(this.#nameFile, "utf8").trim()]);
  }
}
