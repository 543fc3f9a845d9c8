import { type Home, LANYARD, type RunOptions } from "../support/index.ts";

/** What commands printed, with what differs from run to run masked. Lines of stderr start with `!`. */
export class Transcript {
  readonly #home: Home;
  #text = "";

  constructor(home: Home) {
    this.#home = home;
  }

  /** A string is split at its spaces. */
  async run(command: string | string[], options?: RunOptions): Promise<void> {
    const args = typeof command === "string" ? command.split(" ") : command;
    const { code, stdout, stderr } = await this.#home.run(args, options);
    const status = code === 0 ? "" : `exit ${code}\n`;
    this.#text += `$ lanyard ${args.join(" ")}\n${stdout}${stderr.replace(/^(?=.)/gm, "! ")}${status}\n`;
  }

  async runEach(...commands: string[]): Promise<void> {
    for (const command of commands) await this.run(command);
  }

  get text(): string {
    return this.#text
      .replaceAll(this.#home.user, "~")
      .replaceAll(LANYARD, "LANYARD")
      .replace(/(127\.0\.0\.1|localhost):\d{5}/g, "$1:#####")
      .replace(/\/authorize\?\S+/g, "/authorize?…")
      .replace(/\d{4}-\d\d-\d\d \d\d:\d\d:\d\d/g, "YYYY-MM-DD hh:mm:ss")
      .replace(/\d+ ms/g, "# ms")
      .replace(/(?<![0-9a-f])[0-9a-f]{8,}\b/g, (digits) => "#".repeat(digits.length));
  }
}
