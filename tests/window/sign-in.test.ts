import { expect, test, vi } from "vitest";
import { json, oauthError, page } from "../servers/misbehaving/http.ts";
import * as quirks from "../servers/misbehaving/index.ts";
import { ScriptedServer } from "../servers/scripted.ts";
import { issueCertificate } from "../sign-in/certificates.ts";
import { type ConnectionView, output, visit } from "../support/index.ts";
import { Desktop } from "./support/desktop.ts";

const { Misbehaving, when, withFields } = quirks;

vi.setConfig({ testTimeout: 180_000 });

/** Pastes the URL into a new window, and allows its loopback address. */
async function discover(url: string) {
  const desktop = await Desktop.withVault();
  const window = await desktop.open();
  await window.type("Server URL", url);
  await window.click("Discover");
  await window.click("Allow for this connection");
  return { desktop, window };
}

test.for([
  ["registration", quirks.REFUSES_SCHEME_AT_REGISTRATION],
  ["authorize", quirks.REFUSES_SCHEME_AT_AUTHORIZE],
] as const)("a server that refuses the scheme at %s connects with no extra click", async ([, refusal]) => {
  const server = await Misbehaving.start(refusal);
  const { desktop, window } = await discover(server.url);
  await window.click("Connect");
  await window.sees("Connected, with 2 tools");
  expect(server.seen("register")[0]?.body).toContain("lanyard://oauth/callback");
  expect(desktop.home.browser.links).toHaveLength(1);
  expect(server.seen("token")[0]?.params.get("redirect_uri")).toMatch(/^http:\/\/localhost:/);
});

test("the waiting screen moves to the next callback, copies the link and takes the address pasted back", async () => {
  const server = await Misbehaving.start();
  const { desktop, window } = await discover(server.url);
  const { browser } = desktop.home;
  browser.onLink = () => undefined;
  const redirectOf = (link: string) => new URL(link).searchParams.get("redirect_uri");
  await window.click("Connect");
  expect(redirectOf(await browser.nextLink())).toBe("lanyard://oauth/callback");

  await window.click("The browser shows an error");
  const link = await browser.nextLink();
  expect(redirectOf(link)).toMatch(/^http:\/\/localhost:/);
  await expect.poll(() => window.click("Copy the sign-in link").then(() => desktop.clipboard())).toBe(link);

  await window.click("The browser did not come back");
  await window.type("The address that the browser ended on", (await visit(link, /\/callback/)).url);
  await window.look("paste-back");
  await window.click("Finish");
  await window.sees("Connected, with 2 tools");
});

test("a server with no registration takes the owner's own app", async () => {
  const server = await Misbehaving.start({
    issuerMetadata: withFields({ registration_endpoint: undefined }),
  });
  const { desktop, window } = await discover(server.url);
  await window.click("Copy the redirect URI");
  const [id, secret, redirectUris] = ["own-app", "own-secret", [await desktop.clipboard()]];
  server.issuer.clients.set(id, { id, secret, method: "client_secret_basic", redirectUris });
  await window.type("Client id", id);
  await window.type("Client secret", secret);
  await window.look("own-app");
  await window.click("Continue");
  await window.sees("Client Your own app");
  await window.click("Connect");
  await window.sees("Connected, with 2 tools");
  expect((await window.heard()).join()).not.toContain(secret);
});

test("a missing PKCE claim is the owner's choice, and a revoked connection signs in again", async () => {
  const server = await Misbehaving.start({
    issuerMetadata: withFields({ code_challenge_methods_supported: undefined }),
  });
  const { desktop, window } = await discover(server.url);
  await window.click("Use PKCE anyway");
  await window.click("Connect");
  await window.click("Done");
  const [{ id, name }] = await desktop.home.api.get<[ConnectionView]>("/api/connections");

  await window.click(`More for ${name}`);
  await window.look("menu");
  await window.click("Revoke…");
  await window.look("revoke");
  await window.click("Revoke");
  await window.sees(`Revoked ${name}.`);
  expect(server.seen("revoke")).not.toEqual([]);

  await window.click("Connect again");
  await window.sees("PKCE is used although the issuer does not advertise it.");
  await expect.poll(() => desktop.connection(name)).toMatchObject({ id, status: "active" });
  await window.sees("Active");
  await window.look("overview");
});

test("a private CA, a second issuer name and a refused resource are each mended in place", async () => {
  const { caFile, tls } = await issueCertificate("localhost");
  const server = await Misbehaving.start({
    tls,
    issuerMetadata: withFields(({ issuerOrigin }) => ({ issuer: `${issuerOrigin}/tenant` })),
    token: when(({ params }) => params.has("resource"), oauthError("invalid_target")),
  });
  const { desktop, window } = await discover(server.url);
  desktop.home.browser.onLink = async (link) =>
    desktop.xdgOpen(
      await output("curl", ["--silent", "--cacert", caFile, "--write-out", "%{redirect_url}", link]),
    );
  await window.sees("Choose a CA file");
  await window.upload(caFile);
  await window.sees("Remove");
  await window.look("private-ca");
  await window.click("Trust it and try again");
  await window.click("Treat them as one issuer");
  await window.click("Connect");
  await window.sees("Send no resource");
  await window.look("sign-in-failed");
  await window.click("Send no resource");
  await window.sees("Connected, with 2 tools");
});

test("a missing scope offers a new consent", async () => {
  const [desktop, server] = [await Desktop.withVault(), await Misbehaving.start()];
  await desktop.add(server.url, "notes");
  const challenge = { "www-authenticate": 'Bearer error="insufficient_scope", scope="notes:write"' };
  server.quirks.mcp = when(({ body }) => body.includes("add_note"), json(403, {}, challenge));
  await desktop.home.api.fails("POST", "/api/connections/notes/call", { tool: "add_note" });
  const window = await desktop.open();
  await window.sees("Active Needs a scope");
  expect(desktop.home.browser.links).toEqual([]);
  await window.click("Connect again");
  await window.sees("Scopes notes:write Client");
});

test("an API key is asked for in place, and replaced once it is refused", async () => {
  const server = await Misbehaving.start(quirks.wantsHeader("x-api-key", "first-key"));
  const { desktop, window } = await discover(server.url);
  await window.click("API key", "Sign-in");
  await window.type("API key", "first-key");
  await window.look("api-key");
  await window.click("Continue");
  await window.click("Done");

  Object.assign(server.quirks, quirks.wantsHeader("x-api-key", "second-key"));
  await desktop.home.api.fails("POST", "/api/connections/quirky/call", { tool: "whoami" });
  await window.click("Replace token");
  await window.type("API key", "second-key");
  await window.look("replace-token");
  await window.click("Replace token");
  await window.loses("Expired");
  expect((await desktop.connection("quirky")).status).toBe("active");
});

test("a discovery that fails or is cancelled saves nothing", async () => {
  const firewalled = await Misbehaving.start({ mcp: () => page(403, "Blocked by the firewall") });
  const { desktop, window } = await discover(firewalled.url);
  await window.sees("403");
  await window.look("discovery-failed");

  // The new address has to be allowed anew.
  const silent = await ScriptedServer.start({ refuse: () => undefined });
  await window.type("Server URL", silent.url);
  await window.click("Discover");
  await window.click("Allow for this connection");
  await window.sees("Waiting for the server");
  await window.look("discovering");
  await window.click("Cancel");
  await expect.poll(() => silent.requests.at(-1)?.isClosed).toBe(true);
  expect(await desktop.home.api.get("/api/connections")).toEqual([]);
});

test("a link to add a server only fills in the form", async () => {
  const [desktop, server] = [await Desktop.withVault(), await Misbehaving.start()];
  const window = await desktop.open();
  await window.click("GitHub");
  await window.sees("Set up GitHub");
  await window.look("preset-steps");

  desktop.xdgOpen(`lanyard://add?url=${encodeURIComponent(server.url)}`);
  await window.sees("A link filled this in");
  expect(await window.value("Server URL")).toBe(server.url);
  await window.click("Options");
  await window.click("Private network");
  await window.click("Allow a private address");
  await window.look("options");
  expect(server.requests).toEqual([]);

  await window.click("Test without saving");
  await window.sees("Copy the report");
  await window.look("test-unsaved");
  expect(server.seen("mcp")).not.toEqual([]);
  expect(server.seen("register")).toEqual([]);
});
