import { describe, expect, test } from "vitest";
import { faults, required, REVISIONS, runSuite } from "./suite.ts";

// The suite splits the command at spaces, so it names no absolute path.
const DRIVER = ".tools/node/bin/node conformance/driver.ts";

test("the suite requires 50 client scenarios", () => {
  expect(REVISIONS.map((revision) => required(revision, "client").length)).toEqual([18, 32]);
});

describe.each(REVISIONS)("as a client of %s", (revision) => {
  test.each(required(revision, "client"))("%s", async (scenario) => {
    const args = ["client", "--command", DRIVER, "--scenario", scenario, "--spec-version", revision];
    const { code, stderr, checks } = await runSuite([...args, "--force", "--timeout", "50000"]);
    const made = checks.get(scenario) ?? [];
    expect(faults(made), stderr).toEqual([]);
    expect(code, stderr).toBe(0);
    // A client that does nothing would pass some scenarios with no check made.
    expect(made.map(({ status }) => status)).toContain("SUCCESS");
  });
});
