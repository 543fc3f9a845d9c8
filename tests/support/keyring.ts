import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryDirectory } from "./cleanup.ts";
import { SYSTEM_PATH } from "./paths.ts";
import { output, Running } from "./process.ts";

/** A private session bus with a real gnome-keyring on it. */
export class Keyring {
  /** What a program needs to reach it. */
  readonly env: { DBUS_SESSION_BUS_ADDRESS: string };
  readonly #directory = temporaryDirectory();
  #daemon?: Running;

  private constructor() {
    this.env = { DBUS_SESSION_BUS_ADDRESS: `unix:path=${join(this.#directory, "bus")}` };
  }

  static async start(): Promise<Keyring> {
    const keyring = new Keyring();
    // With no service directory, the bus starts nothing by itself.
    const config = join(keyring.#directory, "bus.conf");
    const policy = '<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>';
    const listen = `<listen>${keyring.env.DBUS_SESSION_BUS_ADDRESS}</listen>`;
    writeFileSync(
      config,
      `<busconfig><type>session</type>${listen}<policy context="default">${policy}</policy></busconfig>`,
    );
    mkdirSync(join(keyring.#directory, "run"), { mode: 0o700 });
    await new Running("dbus-daemon", ["--nofork", "--print-address", `--config-file=${config}`]).printed(
      /unix:/,
    );
    await keyring.startDaemon();
    return keyring;
  }

  /** Starts gnome-keyring, unlocked and with whatever it held before. */
  async startDaemon(): Promise<void> {
    const args = ["--foreground", "--unlock", "--components=secrets"];
    this.#daemon = new Running("gnome-keyring-daemon", args, { ...this.#options(), input: "login" });
    await output(
      "gdbus",
      ["wait", "--session", "--timeout", "20", "org.freedesktop.secrets"],
      this.#options(),
    );
  }

  /** Leaves the bus with no keychain on it. */
  async stopDaemon(): Promise<void> {
    await this.#daemon?.stop();
  }

  secretTool(...args: string[]): Promise<string> {
    return output("secret-tool", args, this.#options());
  }

  #options() {
    const HOME = this.#directory;
    return { env: { ...this.env, PATH: SYSTEM_PATH, HOME, XDG_RUNTIME_DIR: join(HOME, "run") } };
  }
}
