import { expect } from "vitest";
import { sleep } from "../../support/index.ts";
import { onceConnected } from "./rows.ts";

onceConnected({
  "an issuer that rotates the token, and answers later than any other request may, signs nobody out": {
    async check(server, account) {
      server.quirks.token = async (_, usual) => {
        const answer = usual();
        await sleep(21_000);
        return answer;
      };
      server.issuer.dropAccessTokens();
      expect(await account.call()).toBe("account-1");
      expect(server.refreshes).toHaveLength(1);
    },
  },
});
