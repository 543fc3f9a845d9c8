import { expect, test } from "vitest";
import { type Answer, Misbehaving, type Quirks } from "../servers/misbehaving/index.ts";
import { Home } from "../support/index.ts";
import { Account } from "./account.ts";

const never = () => new Promise<Answer>(() => undefined);

test("discovery gives up on whichever step never answers, and names it", async () => {
  const home = await Home.open();
  const steps: Record<string, Quirks> = {
    Probe: { mcp: never },
    "Resource metadata": { resourceMetadata: never },
    "Issuer metadata": { issuerMetadata: never },
    Registration: { register: never },
  };
  const refusals = Object.entries(steps).map(async ([step, quirks]) => {
    const { detail } = await Account.refused(home, (await Misbehaving.start(quirks)).url);
    expect(detail).toMatch(new RegExp(`^${step}: .*did not answer`));
  });
  await Promise.all(refusals);
});
