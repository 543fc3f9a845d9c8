// These run inside the page, so each stands alone.

/** The enabled control of that name, in the topmost dialog or menu if there is one. */
export function findControl(name: string, within: string | null): Element | null {
  const words = (node: Element) => node.textContent.replace(/\s+/g, " ").trim();
  const named = (node: Element) => [
    node.getAttribute("aria-label"),
    words(node),
    ...[...node.children].map(words),
    ...[...((node as HTMLInputElement).labels ?? [])].map(words),
  ];
  const top = [...document.querySelectorAll("[role=dialog], [role=menu]")].at(-1) ?? document;
  const root = within ? top.querySelector(`[aria-label=${JSON.stringify(within)}]`) : top;
  const controls = root?.querySelectorAll(
    ":is(button, input, select, textarea):enabled:not([aria-disabled=true]), [role=menuitem]",
  );
  const found = [...(controls ?? [])].findLast((it) => named(it).includes(name) && it.checkVisibility());
  found?.scrollIntoView({ block: "nearest" });
  return found ?? null;
}

export function chooseOption(select: HTMLSelectElement, label: string): boolean {
  const option = [...select.options].find(({ text }) => text === label);
  if (!option) return false;
  select.value = option.value;
  return select.dispatchEvent(new Event("change", { bubbles: true }));
}

/** Keeps every reply and event that the shell gives the page, and every fault of the page's own. */
export function record(): void {
  type Callback = (message: unknown) => void;
  const page = window as unknown as {
    heard: string[];
    faults: string[];
    __TAURI_INTERNALS__: { callbacks: Map<number, Callback> };
  };
  [page.heard, page.faults] = [[], []];
  const fetch = window.fetch.bind(window);
  window.fetch = async (...request) => {
    const reply = await fetch(...request);
    page.heard.push(await reply.clone().text());
    return reply;
  };
  const { callbacks } = page.__TAURI_INTERNALS__;
  for (const [id, callback] of callbacks) {
    callbacks.set(id, (message) => {
      page.heard.push(JSON.stringify(message));
      callback(message);
    });
  }
  addEventListener("error", ({ message }) => page.faults.push(message));
  addEventListener("unhandledrejection", ({ reason }) => page.faults.push(String(reason)));
  addEventListener("securitypolicyviolation", (it) => page.faults.push(`CSP: ${it.violatedDirective}`));
}

/** Resolves once the theme is on screen. Without the wait, a screenshot can show an older frame. */
export async function showTheme(theme: string): Promise<void> {
  document.documentElement.style.colorScheme = theme;
  await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
}

export async function seriousFindings(): Promise<string[]> {
  interface Violation {
    id: string;
    impact: string;
    nodes: { html: string; failureSummary: string }[];
  }
  const { axe } = window as unknown as {
    axe: { run(options: object): Promise<{ violations: Violation[] }> };
  };
  const { violations } = await axe.run({ preload: false, resultTypes: ["violations"] });
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  return serious.flatMap(({ id, nodes }) => nodes.map((it) => `${id}: ${it.html} ${it.failureSummary}`));
}

/** Whether anything has to be scrolled sideways to be seen. */
export function isTooWide(): boolean {
  return [...document.querySelectorAll("main, [role=dialog] .body")].some(
    (it) => it.scrollWidth > it.clientWidth,
  );
}
