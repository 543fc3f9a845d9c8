import { createServer, request } from "node:http";
import { pipeline } from "node:stream";
import { beforeAll, describe, expect, test } from "vitest";
import { type HttpEntry, lend } from "../relay/lend.ts";
import { Home, listen, PYTHON, startServer } from "../support/index.ts";
import { type Check, faults, required, REVISIONS, runSuite } from "./suite.ts";

/** Not required by the suite, and within the fixture's reach. */
const ALSO = {
  "2025-11-25": ["server-session-lifecycle"],
  "2026-07-28": ["http-header-validation", "http-custom-header-server-validation"],
};

let directUrl: string;
let brokeredUrl: string;

beforeAll(async () => {
  const [fixture, home] = await Promise.all([startServer(PYTHON, ["-m", "servers.fixture"]), Home.open()]);
  directUrl = `${fixture.origin}/mcp`;
  const connection = await lend(home, directUrl, { start: "runtime_asks" });
  brokeredUrl = await withKey(await connection.httpEntry());
});

test("the suite requires 67 server scenarios", () => {
  expect(REVISIONS.map((revision) => required(revision, "server").length)).toEqual([30, 37]);
});

describe.each(REVISIONS)("as a server of %s", (revision) => {
  let direct: Map<string, Check[]>;
  let brokered: Map<string, Check[]>;

  // The suite runs server scenarios one after the other.
  beforeAll(async () => {
    direct = (await runSuite(["server", "--url", directUrl, "--requirements", revision])).checks;
    brokered = (await runSuite(["server", "--url", brokeredUrl, "--requirements", revision])).checks;
  }, 180_000);

  test.each([...required(revision, "server"), ...ALSO[revision]])("%s", (scenario) => {
    const [expected = [], seen = []] = [direct, brokered].map((run) => run.get(`server-${scenario}`));
    expect(faults(seen)).toEqual([]);
    expect(seen.map(({ status }) => status)).toContain("SUCCESS");
    expect(gist(seen)).toEqual(gist(expected));
  });
});

/** With the tools' content, since some scenarios would take a refusal for an answer. */
function gist(checks: Check[]) {
  const made = checks.filter(({ status }) => status !== "INFO");
  return made.map(({ id, status, details }) => ({ id, status, content: details?.result?.content }));
}

/** The suite cannot send a header of ours, so this adds the entry's. A foreign Host or Origin stays foreign. */
async function withKey(entry: HttpEntry): Promise<string> {
  const target = new URL(entry.url);
  const port = await listen(
    createServer((from, to) => {
      const headers = { ...from.headers, ...entry.headers };
      for (const name of ["host", "origin"] as const) {
        if (headers[name]) headers[name] = headers[name].replace(`:${port}`, `:${target.port}`);
      }
      const onward = request(target, { method: from.method, headers }, (reply) => {
        to.writeHead(reply.statusCode ?? 502, reply.headers).flushHeaders();
        pipeline(reply, to, () => undefined);
      });
      from.pipe(onward.on("error", () => to.destroy()));
      to.on("close", () => onward.destroy());
    }),
  );
  return `http://127.0.0.1:${port}/mcp`;
}
