import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Entry, until } from "../../support/index.ts";
import type { Desktop } from "./desktop.ts";

export const [CLAUDE, CODEX, CURSOR] = [".claude.json", ".codex/config.toml", ".cursor/mcp.json"];

/** A file in the throw-away user's home, which also makes its runtime count as installed. */
export class RuntimeFile {
  readonly path: string;
  readonly original: string;

  constructor(desktop: Desktop, path: string, content: string | object) {
    this.path = join(desktop.home.user, path);
    this.original = typeof content === "string" ? content : `${JSON.stringify(content, null, 2)}\n`;
    mkdirSync(dirname(this.path), { recursive: true });
    this.write(this.original);
  }

  get text(): string {
    return readFileSync(this.path, "utf8");
  }

  write(text: string): void {
    writeFileSync(this.path, text);
  }

  entry<Shape = Entry>(name: string): Shape {
    return (JSON.parse(this.text) as { mcpServers: Record<string, unknown> }).mcpServers[name] as Shape;
  }
}

/** Types a path into the system's file chooser of that title, and accepts it. */
export async function chooseInChooser(desktop: Desktop, title: string, path: string): Promise<void> {
  await desktop.xdotool("windowactivate", "--sync", await until("the chooser", () => desktop.titled(title)));
  await desktop.xdotool("sleep", "1", "key", "ctrl+l", "ctrl+a", "type", "--delay", "30", path);
  await until("the chooser to close", async () => {
    await desktop.xdotool("sleep", "1", "key", "Return", "sleep", "1");
    return !(await desktop.titled(title));
  });
}

export async function shrink(desktop: Desktop): Promise<void> {
  await desktop.xdotool("windowsize", "--sync", await desktop.titled("Lanyard"), "800", "560");
}
