import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as support from "../../support/index.ts";
import { Window } from "./window.ts";

const { DESKTOP, Home, Keyring, Running, defer, processes, run, until, visit } = support;

/** A throw-away user's session: a display, a window manager, a bus, a keychain and a browser. */
export class Desktop {
  readonly home: support.Home;
  readonly keyring: support.Keyring;
  /** The addresses that the browser handed to the OS. */
  readonly deepLinks: string[] = [];

  private constructor(display: string, keyring: support.Keyring) {
    const runtime = join(support.temporaryDirectory(), "run");
    mkdirSync(runtime, { mode: 0o700 });
    this.keyring = keyring;
    this.home = new Home({ ...keyring.env, DISPLAY: display, XDG_RUNTIME_DIR: runtime, LANG: "C.UTF-8" });
    this.home.browser.onLink = (link) => this.signIn(link);
    // An open window would start the broker again.
    defer(() => this.endWindows());
  }

  static async start(): Promise<Desktop> {
    const screen = new Running("Xvfb", [
      "-displayfd",
      "1",
      "-screen",
      "0",
      "1280x900x24",
      "-nolisten",
      "tcp",
    ]);
    // Ended in good order, it takes its socket away.
    defer(() => screen.stop());
    const display = `:${await screen.until("a display", () => screen.stdout.trim())}`;
    const desktop = new Desktop(display, await Keyring.start());
    const manager = new Running("openbox", ["--startup", "echo ready"], { env: desktop.home.env });
    await manager.printed(/ready/);
    return desktop;
  }

  /** With a vault that both the keychain and the home's passphrase open. */
  static async withVault(): Promise<Desktop> {
    const desktop = await Desktop.start();
    await desktop.home.json(["broker"]);
    await desktop.home.api.post("/api/vault", { passphrase: desktop.home.passphrase });
    return desktop;
  }

  /** Starts the program under WebDriver, which drives the first window that it opens. */
  open(...args: string[]): Promise<Window> {
    return Window.open(this.home.env, args);
  }

  /** Adds a server that needs no sign-in, or signs in to one by loopback. */
  async add(url: string, name: string, rest: object = {}): Promise<support.ConnectionDetail> {
    const { api } = this.home;
    const added = await api.post<support.ConnectionDetail>("/api/connections", {
      mcp_url: url,
      name,
      allow_private: true,
      ...rest,
    });
    if (added.status === "active") return added;
    await visit((await api.post<support.SignInLink>(`/api/connections/${name}/connect`)).link);
    return until("the tools", async () => {
      const connection = await this.connection(name);
      return connection.tools > 0 && connection;
    });
  }

  connection(name: string): Promise<support.ConnectionDetail> {
    return this.home.api.get(`/api/connections/${name}`);
  }

  /** What a browser does: it follows the link, and gives a scheme that it does not know to the OS. */
  async signIn(link: string): Promise<void> {
    const { url } = await visit(link);
    if (url.startsWith("lanyard:")) this.xdgOpen(url);
  }

  /** As from a browser, which knows nothing of Lanyard's home. It may not return while the program runs. */
  xdgOpen(link: string): void {
    this.deepLinks.push(link);
    const env = { ...this.home.env, LANYARD_HOME: undefined, BROWSER: undefined };
    new Running("xdg-open", [link], { env });
  }

  async xdotool(...args: string[]): Promise<string> {
    return (await run("xdotool", args, { env: this.home.env })).stdout.trim();
  }

  /** The id of the window on screen with this title, or an empty text. */
  titled(title: string): Promise<string> {
    return this.xdotool("search", "--onlyvisible", "--name", `^${title}$`);
  }

  clipboard(): Promise<string> {
    return support.output("xclip", ["-out", "-selection", "clipboard"], { env: this.home.env });
  }

  /** The ids of this user's processes whose program's path ends so. */
  pids(program: string): number[] {
    const isOwn = (pid: number) => {
      try {
        return readFileSync(`/proc/${pid}/environ`, "utf8").includes(`HOME=${this.home.user}\0`);
      } catch {
        // It ended in between.
        return false;
      }
    };
    return processes().flatMap(({ pid, args }) => (args[0]?.endsWith(program) && isOwn(pid) ? pid : []));
  }

  async endWindows(): Promise<void> {
    for (const pid of this.pids(DESKTOP)) process.kill(pid);
    await until("the window to end", () => this.pids(DESKTOP).length === 0);
  }
}
