import {
  type AddConnection,
  type Connect,
  type ConnectionDetail,
  type Event,
  type Home,
  type LanyardError,
  type OAuthChoices,
  type SignInLink,
  textOf,
  until,
  visit,
} from "../support/index.ts";

export type Adding = Partial<Omit<AddConnection, "oauth">> & { oauth?: Partial<OAuthChoices> };

/** One connection, driven through the owner API as the window drives it. */
export class Account {
  readonly home: Home;
  /** As `add` returned it. */
  readonly added: ConnectionDetail;
  readonly path: string;

  constructor(home: Home, added: ConnectionDetail) {
    this.home = home;
    this.added = added;
    this.path = `/api/connections/${added.id}`;
  }

  static async add(home: Home, url: string, adding: Adding = {}): Promise<Account> {
    return new Account(home, await home.api.post("/api/connections", request(url, adding)));
  }

  static refused(home: Home, url: string, adding: Adding = {}): Promise<LanyardError> {
    return home.api.fails("POST", "/api/connections", request(url, adding));
  }

  /** Adds it, and signs in if the server asks for that. */
  static async connected(home: Home, url: string, adding: Adding = {}): Promise<Account> {
    const account = await Account.add(home, url, adding);
    if (account.added.status === "pending") await account.signIn({ deep_link: adding.deep_link });
    return account;
  }

  show(): Promise<ConnectionDetail> {
    return this.home.api.get(this.path);
  }

  edit(changes: Adding): Promise<ConnectionDetail> {
    return this.home.api.ok("PATCH", this.path, changes);
  }

  /** Starts a sign-in, and opens no browser. */
  link(connect: Partial<Connect> = {}): Promise<SignInLink> {
    return this.home.api.post(`${this.path}/connect`, connect);
  }

  async signIn(connect: Partial<Connect> = {}): Promise<void> {
    const failure = await this.trySignIn(connect);
    if (failure) throw new Error(`Signing in failed: ${JSON.stringify(failure)}`);
  }

  /** Goes through a whole sign-in, and returns how it failed. */
  async trySignIn(connect: Partial<Connect> = {}): Promise<LanyardError | null> {
    const events = await this.home.api.events();
    const started = await this.home.api.send<SignInLink & LanyardError>(
      "POST",
      `${this.path}/connect`,
      connect,
    );
    if (started.status !== 200) return started.body;
    const isOutcome = (event: Event) =>
      (event.event === "signed_in" || event.event === "sign_in_moved") && event.connection === this.added.id;
    for (let { link } = started.body, round = 0; ; round++) {
      const { url, status, text } = await visit(link);
      if (url.startsWith("lanyard:")) await this.home.api.send("POST", "/api/callback", { url });
      else if (!url.includes("/callback")) throw new Error(`The browser showed ${status}: ${text}`);
      const outcome = await until("the sign-in to end", () => events.filter(isOutcome)[round], 15_000);
      if (outcome.event === "sign_in_moved") link = outcome.link;
      if (outcome.event === "signed_in") return outcome.error;
    }
  }

  /** The owner's own call. It returns the tool's text. */
  async call(tool = "whoami"): Promise<string> {
    return textOf(await this.home.api.post(`${this.path}/call`, { tool }));
  }

  callFails(tool = "whoami"): Promise<LanyardError> {
    return this.home.api.fails("POST", `${this.path}/call`, { tool });
  }
}

function request(url: string, adding: Adding): Adding {
  return { mcp_url: url, allow_private: true, ...adding };
}
