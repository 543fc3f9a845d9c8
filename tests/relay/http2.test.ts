// Agents share an HTTP/2 connection to a server, and none of them may hold up another on it.
import { createSecureServer, type Http2ServerResponse } from "node:http2";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { READ, saying } from "../servers/scripted.ts";
import { issueCertificate } from "../sign-in/certificates.ts";
import { listen, type Message, until } from "../support/index.ts";
import { Agent } from "./agent.ts";
import { lend, sharedHome } from "./lend.ts";

const home = sharedHome();
const STREAM = { "content-type": "text/event-stream" };
const LOG = {
  jsonrpc: "2.0",
  method: "notifications/message",
  params: { level: "info", data: "x".repeat(100_000) },
};
const RESULTS: Record<string, object> = {
  initialize: {
    protocolVersion: "2025-11-25",
    capabilities: { tools: {} },
    serverInfo: { name: "two", version: "1" },
  },
  "tools/list": { tools: [READ] },
  "tools/call": saying("Done"),
};

/** A server with the usual limit of 100 streams. A call with `floods` gets logs for as long as they are taken. */
async function lendOverHttp2() {
  const { ca, tls } = await issueCertificate("localhost");
  const seen = { standing: 0, flooded: 0 };
  const flood = (response: Http2ServerResponse) => {
    const event = `data: ${JSON.stringify(LOG)}\n\n`;
    response.write(event, (failure) => {
      seen.flooded += event.length;
      if (!failure) flood(response);
    });
  };
  const server = createSecureServer(
    { ...tls, settings: { maxConcurrentStreams: 100 } },
    (request, response) => {
      void text(request).then((body) => {
        const { id, method = "", params } = JSON.parse(body || "{}") as Message;
        if (request.url !== "/mcp" || (id !== undefined && !RESULTS[method])) response.writeHead(404).end();
        else if (request.method === "GET") response.writeHead(200, STREAM).write(`: ${++seen.standing}\n\n`);
        else if (id === undefined) response.writeHead(202).end();
        else if (params?.floods) flood(response.writeHead(200, STREAM));
        else response.end(JSON.stringify({ jsonrpc: "2.0", id, result: RESULTS[method] }));
      });
    },
  );
  const url = `https://localhost:${await listen(server)}/mcp`;
  return { seen, connection: await lend(home(), url, { ca_pem: ca }) };
}

test("more sessions than the server allows streams all listen and call", async () => {
  const { seen, connection } = await lendOverHttp2();
  const entry = await connection.httpEntry();
  for (let session = 0; session < 110; session++) {
    expect(await (await Agent.start(entry)).told("read")).toBe("Done");
  }
  await expect.poll(() => seen.standing).toBe(110);
});

test("an agent that stops reading does not use up the window of the others", async () => {
  const { seen, connection } = await lendOverHttp2();
  const [stuck, other] = [await connection.agent(), await connection.agent()];
  await Promise.all([stuck.call("read"), other.call("read")]);
  const { child } = stuck.bridge!.process;
  child.stdout.removeAllListeners("data").pause();
  for (let call = 0; call < 8; call++) stuck.begin("tools/call", { name: "read", floods: true });
  await until("more than hyper's usual window of 5 MiB to go unread", () => seen.flooded > 12 << 20);
  expect(await other.told("read")).toBe("Done");
  child.stdout.destroy();
});
