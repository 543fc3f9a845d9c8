import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import * as support from "../../support/index.ts";
import * as page from "./page-scripts.ts";

const { DESKTOP, ROOT, TESTS, Running, freePort, isListening, until } = support;

export const KEYS = { enter: "\uE007", escape: "\uE00C", control: "\uE009", tab: "\uE004", right: "\uE014" };
const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";
const AXE = join(ROOT, "ui/node_modules/axe-core/axe.min.js");
const SCREENSHOTS = join(TESTS, "output/window");

/** The real window, driven as a person would: by the names of its controls. */
export class Window {
  readonly #session: string;
  #hasAxe = false;

  private constructor(session: string) {
    this.#session = session;
  }

  static async open(env: support.Environment, args: string[]): Promise<Window> {
    const port = await freePort();
    const driver = new Running("WebKitWebDriver", [`--port=${port}`, "--host=127.0.0.1"], {
      env: { ...env, TAURI_WEBVIEW_AUTOMATION: "true" },
    });
    await driver.until("the driver to listen", () => isListening(port));
    const url = `http://127.0.0.1:${port}/session`;
    const capabilities = { alwaysMatch: { "webkitgtk:browserOptions": { binary: DESKTOP, args } } };
    const { sessionId } = await command<{ sessionId: string }>(url, { capabilities });
    const window = new Window(`${url}/${sessionId}`);
    await until("the page", () => window.run(() => !!document.querySelector("main")).catch(() => false));
    await window.run(page.record);
    return window;
  }

  /** Runs a function in the page. It can use nothing but its arguments. */
  run<Args extends unknown[], Result>(script: (...args: Args) => Result, ...args: Args) {
    const body = { script: `return (${script.toString()})(...arguments)`, args };
    return this.#send<Awaited<Result>>("execute/sync", body);
  }

  /** `within` is the label of a group or a section. */
  async click(name: string, within?: string): Promise<void> {
    await this.#send(`element/${await this.#find(name, within)}/click`, {});
  }

  /** Replaces what the field holds. */
  async type(label: string, text: string): Promise<void> {
    const element = await this.#find(label);
    await this.#send(`element/${element}/value`, { text: `${KEYS.control}a` });
    await this.#send(`element/${element}/value`, { text });
  }

  /** Gives a file to the page's file field, as its chooser would. */
  async upload(path: string): Promise<void> {
    const field = await this.#send<Record<string, string>>("element", {
      using: "css selector",
      value: "[type=file]",
    });
    await this.#send(`element/${field[ELEMENT]}/value`, { text: path });
  }

  async choose(label: string, option: string): Promise<void> {
    const select = { [ELEMENT]: await this.#find(label) } as unknown as HTMLSelectElement;
    await this.#until(`the option ${option}`, () => this.run(page.chooseOption, select, option));
  }

  /** Holds the keys down in order, and lets them go. */
  async press(...keys: string[]): Promise<void> {
    const actions = ["keyDown", "keyUp"].flatMap((type) => keys.map((value) => ({ type, value })));
    await this.#send("actions", { actions: [{ type: "key", id: "keyboard", actions }] });
  }

  async value(label: string): Promise<string> {
    return this.#send(`element/${await this.#find(label)}/property/value`);
  }

  text(): Promise<string> {
    return this.run(() => document.body.innerText.replace(/\s+/g, " "));
  }

  async sees(text: string): Promise<void> {
    await this.#until(`"${text}"`, async () => (await this.text()).includes(text));
  }

  async loses(text: string): Promise<void> {
    await this.#until(`"${text}" to go`, async () => !(await this.text()).includes(text));
  }

  /** Every reply and event that reached the page. */
  heard(): Promise<string[]> {
    return this.run(() => (window as unknown as { heard: string[] }).heard);
  }

  /** Calls the shell as a script in the page could. Gives the failure, or null. */
  refusalOf(name: string, args: object): Promise<unknown> {
    type Tauri = { __TAURI_INTERNALS__: { invoke(name: string, args: object): Promise<unknown> } };
    const call = (name: string, args: object) =>
      (window as unknown as Tauri).__TAURI_INTERNALS__.invoke(name, args).then(
        () => null,
        (failure: unknown) => JSON.stringify(failure),
      );
    return this.run(call, name, args);
  }

  /** Checks what is shown in both themes, and leaves its pictures in output/window. */
  async look(name: string): Promise<void> {
    if (!this.#hasAxe) await this.#send("execute/sync", { script: readFileSync(AXE, "utf8"), args: [] });
    this.#hasAxe = true;
    for (const theme of ["dark", "light"]) {
      await this.run(page.showTheme, theme);
      await this.#photograph(`${name}-${theme}`);
      expect.soft(await this.run(page.seriousFindings), `axe-core on ${name}, ${theme}`).toEqual([]);
    }
    expect.soft(await this.run(page.isTooWide), `${name} is too wide`).toBe(false);
    const faults = await this.run(() => (window as unknown as { faults: string[] }).faults.splice(0));
    expect.soft(faults, `faults before ${name}`).toEqual([]);
  }

  async #photograph(name: string): Promise<void> {
    mkdirSync(SCREENSHOTS, { recursive: true });
    writeFileSync(join(SCREENSHOTS, `${name}.png`), await this.#send<string>("screenshot"), "base64");
  }

  async #find(name: string, within?: string): Promise<string> {
    const found = await this.#until(`the control "${name}"`, () =>
      this.run(page.findControl, name, within ?? null),
    );
    return Object.values(found as object)[0] as string;
  }

  async #until<T>(what: string, look: () => Promise<T>) {
    try {
      return await until(what, async () => (await look()) || void (await support.sleep(60)), 20_000);
    } catch (cause) {
      throw new Error(`Gave up waiting for ${what}. The page says: ${await this.text()}`, { cause });
    }
  }

  #send<T>(path: string, body?: object): Promise<T> {
    return command(`${this.#session}/${path}`, body);
  }
}

async function command<T>(url: string, body?: object): Promise<T> {
  const reply = await fetch(url, body && { method: "POST", body: JSON.stringify(body) });
  const { value } = (await reply.json()) as { value: T };
  if (!reply.ok) throw new Error(`${url} answered ${JSON.stringify(value)}`);
  return value;
}
