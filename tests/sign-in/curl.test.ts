import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { Misbehaving, page } from "../servers/misbehaving/index.ts";
import { Home, LANYARD, output, ROOT, SYSTEM_PATH } from "../support/index.ts";
import { issueCertificate } from "./certificates.ts";
import { startProxy } from "./proxy.ts";

test("the example in docs/owner-api.md works", async () => {
  // The proxy is on loopback, and it sends the example's host, moved to .test, to the test's server.
  const { tls, caFile } = await issueCertificate("mcp.example.test");
  const server = await Misbehaving.start({ tls });
  const proxy = await startProxy(Number(new URL(server.origin).port));
  server.origin = server.issuerOrigin = "https://mcp.example.test";
  const home = new Home({ HTTPS_PROXY: proxy.url, SSL_CERT_FILE: caFile });
  await home.json(["unlock"]);
  expect(await home.json(["settings"])).toMatchObject({ proxy: expect.stringContaining("127.0.0.1") });

  const example = /```sh\n(.*?)```/s
    .exec(readFileSync(join(ROOT, "docs/owner-api.md"), "utf8"))?.[1]
    ?.replaceAll("example.com", "example.test");
  const env = {
    PATH: `${dirname(LANYARD)}:${SYSTEM_PATH}`,
    HOME: home.user,
    DBUS_SESSION_BUS_ADDRESS: home.env.DBUS_SESSION_BUS_ADDRESS,
  };
  const replies = JSON.parse(await output("sh", ["-c", `{ ${example} } | jq --slurp .`], { env })) as unknown;
  const connection = {
    name: "example",
    url: "https://mcp.example.test/mcp",
    status: "pending",
    issuer: "https://mcp.example.test",
  };
  expect(replies).toMatchObject([connection, connection]);
  expect([server.seen("register").length, server.seen("issuerMetadata").length]).toEqual([1, 2]);
});

test("a failed discovery is a 422 with its cause", async () => {
  const [home, server] = [await Home.open(), await Misbehaving.start({ issuerMetadata: () => page(503) })];
  const body = JSON.stringify({ mcp_url: server.url, allow_private: true });
  const flags = [
    "--unix-socket",
    home.socket,
    "--user",
    `owner:${home.passphrase}`,
    "--write-out",
    "\n%{http_code}",
  ];
  const [reply = "", status] = (
    await output("curl", [...flags, "http://lanyard/api/connections", "-d", body])
  ).split("\n");
  expect([status, JSON.parse(reply)]).toMatchObject([
    "422",
    { error: "discovery_failed", detail: expect.stringContaining("503") },
  ]);
});
