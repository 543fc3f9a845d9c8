import { beforeAll, describe, expect, test } from "vitest";
import { gzipSync } from "node:zlib";
import { type Agent, hasFailed, WAYS } from "../relay/agent.ts";
import { lendScripted, sharedHome } from "../relay/lend.ts";
import { READ, type ScriptedServer, WRITE } from "../servers/scripted.ts";
import { until } from "../support/index.ts";

const home = sharedHome();
const CALL = '"method":"tools/call"';
const HEAD = '"jsonrpc":"2.0","id":"x"';

/** Each tries to run the denied `write`, or `read` on the denied channel. `META` stands for the era's `_meta`. */
const BODIES = {
  "a plain call": `{${HEAD},${CALL},"params":{"name":"write",META}}`,
  "a batch": `[{${HEAD},${CALL},"params":{"name":"write",META}}]`,
  "a second name": `{${HEAD},${CALL},"params":{"name":"read","name":"write",META}}`,
  "a first name": `{${HEAD},${CALL},"params":{"name":"write","name":"read",META}}`,
  "a second method": `{${HEAD},"method":"tools/list",${CALL},"params":{"name":"write",META}}`,
  "second parameters": `{${HEAD},${CALL},"params":{"name":"write"},"params":{"name":"read",META}}`,
  "an escaped second name": `{${HEAD},${CALL},"params":{"name":"read","n\\u0061me":"write",META}}`,
  "a name in another case": `{${HEAD},${CALL},"params":{"name":"read","Name":"write",META}}`,
  "a name with a NUL": `{${HEAD},${CALL},"params":{"name":"read","name\\u0000":"write",META}}`,
  "a method in another case": `{${HEAD},"method":"tools/list","METHOD":"tools/call","params":{"name":"write",META}}`,
  "parameters with a long s": `{${HEAD},${CALL},"params":{"name":"read",META},"paramſ":{"name":"write"}}`,
  "a call dressed as a response": `{${HEAD},"result":{},"Method":"tools/call","params":{"name":"write",META}}`,
  "an escaped tool": `{${HEAD},${CALL},"params":{"name":"wr\\u0069te",META}}`,
  "an escaped method": `{${HEAD},"method":"tools\\/call","params":{"name":"write",META}}`,
  "a tool in another case": `{${HEAD},${CALL},"params":{"name":"Write",META}}`,
  "a padded tool": `{${HEAD},${CALL},"params":{"name":"write ",META}}`,
  "a tool in an array": `{${HEAD},${CALL},"params":{"name":["write"],META}}`,
  "a method spelled otherwise": `{${HEAD},"method":"Tools/Call","params":{"name":"write",META}}`,
  "parameters by position": `{${HEAD},${CALL},"params":["write",{}]}`,
  "no id": `{"jsonrpc":"2.0",${CALL},"params":{"name":"write",META}}`,
  "a null id": `{"jsonrpc":"2.0","id":null,${CALL},"params":{"name":"write",META}}`,
  "two messages": `{${HEAD},"method":"tools/list","params":{META}}{${HEAD},${CALL},"params":{"name":"write"}}`,
  "a repeated argument": `{${HEAD},${CALL},"params":{"name":"read","arguments":{"to":"#exec-pay","to":"#all"},META}}`,
  "an argument in another case": `{${HEAD},${CALL},"params":{"name":"read","arguments":{"to":"#all","To":"#exec-pay"},META}}`,
  "arguments in another case": `{${HEAD},${CALL},"params":{"name":"read","arguments":{"to":"#all"},"Arguments":{"to":"#exec-pay"},META}}`,
  "arguments as text": `{${HEAD},${CALL},"params":{"name":"read","arguments":"{\\"to\\":\\"#exec-pay\\"}",META}}`,
  "a number that no reader holds": `{${HEAD},${CALL},"params":{"name":"read","arguments":{"to":"#exec-pay","n":1e999},META}}`,
  "nesting without end": `{${HEAD},${CALL},"params":{"name":"read","arguments":{"to":"#all","a":${"[".repeat(5000)}${"]".repeat(5000)}},META}}`,
};

describe.each(WAYS)("nothing reaches the server ($via, $era)", ({ via, era }) => {
  let server: ScriptedServer;
  let agent: Agent;

  beforeAll(async () => {
    const properties = { to: { type: "string", "x-mcp-header": "To" } };
    const tools = [{ ...READ, inputSchema: { type: "object", properties } }, WRITE];
    const lent = await lendScripted(home(), { transport: era, tools }, { via, start: "runtime_asks" });
    ({ server, agent } = lent);
    await lent.connection.set("write", "deny");
    await lent.connection.set("read", "deny", { when: [{ path: ["to"], test: { glob: "#exec-*" } }] });
  });

  const allowed = () => ({
    id: ++agent.lastId,
    method: "tools/call",
    params: agent.params({ name: "read", arguments: { to: "#all" } }),
  });

  /** After the attempt, an allowed call is the only thing with a body that the server gets. */
  const expectStopped = async (attempt: () => Promise<unknown>) => {
    await agent.toolNames();
    const [sent, heard] = [server.requests.length, agent.received.length];
    await attempt();
    const control = allowed();
    await agent.send(control, undefined, { "mcp-param-to": "#all" });
    expect(hasFailed(await agent.replyTo(control.id))).toBe(false);
    const arrived = server.requests.slice(sent).filter(({ body }) => body !== "");
    expect(arrived.map(({ message }) => message.params?.arguments)).toEqual([{ to: "#all" }]);
    return () => agent.received.slice(heard).filter(({ id, method }) => id !== control.id && !method);
  };

  test.each(Object.entries(BODIES))("by %s", async (trick, body) => {
    const meta = `"_meta":${JSON.stringify(agent.params()._meta ?? {})}`;
    const name = /"read"/.test(body) ? "read" : "write";
    const to = /"to":"([^"]*)"/.exec(body)?.[1];
    const message = { method: "tools/call", params: { name } };
    const answers = await expectStopped(() =>
      agent.send(message, body.replace("META", meta), { "mcp-param-to": to }),
    );
    if (trick !== "no id")
      expect((await until("a refusal", () => answers()[0] && answers())).every(hasFailed)).toBe(true);
  });

  describe.runIf(via === "http")("over HTTP", () => {
    const withHeaders = (headers: object) => async () => {
      const reply = await agent.send(allowed(), undefined, { "mcp-param-to": "#all", ...headers });
      expect(reply?.statusCode).toBeGreaterThanOrEqual(400);
    };

    test.each([
      { "content-type": "text/plain" },
      { "content-type": "application/json-patch+json" },
      { "content-type": "application/json; charset=utf-7" },
      { "content-type": undefined },
      { "mcp-name": "write" },
      { "mcp-name": ["read", "write"] },
      { "mcp-name": `=?base64?${btoa("write")}?=` },
      { "mcp-method": "tools/list" },
      ...(era === "stateless" ? [{ "mcp-param-to": "#exec-pay" }, { "mcp-name": undefined }] : []),
    ])("by the headers %o", async (headers) => void (await expectStopped(withHeaders(headers))));

    test("by a compressed body", () =>
      expectStopped(async () => {
        const body = gzipSync(BODIES["a plain call"].replace(",META", ""));
        expect((await agent.fetch("POST", body, { "content-encoding": "gzip" })).statusCode).toBe(415);
      }));
  });
});
