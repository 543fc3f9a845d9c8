import { describe, expect } from "vitest";
import {
  type Answer,
  BROKEN_CONNECTION,
  json,
  oauthError,
  page,
  type Quirk,
  when,
  withFields,
} from "../../servers/misbehaving/index.ts";
import { until } from "../../support/index.ts";
import { connects, home, isRefresh, onceConnected, refuses } from "./rows.ts";

const busy = (seconds: number) => json(429, { error: "slow_down" }, { "retry-after": String(seconds) });

/** Turns away every request until the pause that it first asked for is over. */
function busyFor(seconds: number): Quirk {
  let end: number | undefined;
  return (_, usual) => {
    end ??= Date.now() + seconds * 1000;
    return Date.now() < end ? busy(seconds) : usual();
  };
}

describe("Retry-After", () => {
  connects({
    "is sat out, where it is short, at each step of signing in": {
      resourceMetadata: busyFor(1),
      register: busyFor(1),
      token: busyFor(1),
      check: (server) => expect(server.seen("register")).toHaveLength(2),
    },
  });

  refuses({
    "is passed on to the owner where it is long, and no other redirect URI is tried": {
      register: () => busy(600),
      says: /429.*after 10 minutes/,
      check: (server) => expect(server.seen("register")).toHaveLength(1),
    },
  });

  onceConnected({
    "holds back every refresh until it is over, whoever calls": {
      token: when(isRefresh, busyFor(6)),
      async check(server, account) {
        server.issuer.dropAccessTokens();
        expect((await account.callFails()).next).toMatch(/after 6 seconds/);
        await expect.poll(() => account.call().catch(String), { interval: 250 }).toBe("account-1");
        expect(server.refreshes).toHaveLength(2);
      },
    },
    "is sat out by a revocation": {
      revoke: busyFor(1),
      check: async (_, account) =>
        expect(await home.api.post(`${account.path}/revoke`)).toMatchObject({ outcome: "confirmed" }),
    },
  });
});

describe("a refresh that failed", () => {
  onceConnected({
    "in unknown words neither ends a token that is still good, nor is repeated for each call": {
      // It is due after 16 s, and good for 8 s more.
      tokenSeconds: 24,
      token: when(isRefresh, oauthError("invalid_request")),
      async check(server, account) {
        await until("the early refresh", () => server.refreshes.length, 30_000);
        for (let call = 0; call < 10; call++) expect(await account.call()).toBe("account-1");
        expect(server.refreshes.length).toBeLessThan(4);
        await until("the third refusal", () => server.refreshes.length >= 3);
        server.quirks.token = undefined;
        server.issuer.dropAccessTokens();
        await expect.poll(() => account.call().catch(String)).toBe("account-1");
      },
    },
    "with its reply lost is repeated with no agent calling, though the token has no expiry": {
      token: withFields({ expires_in: undefined }),
      async check(server, account) {
        let lost: Answer | undefined;
        server.quirks.token = (_, usual) => {
          lost ??= usual();
          return [BROKEN_CONNECTION, page(502)][server.refreshes.length - 1] ?? lost;
        };
        server.issuer.dropAccessTokens();
        await account.callFails();
        await until("another refresh", () => server.refreshes.length === 3);
        server.quirks.token = undefined;
        expect(await account.call()).toBe("account-1");
      },
    },
  });
});
