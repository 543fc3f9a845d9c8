import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Misbehaving, redirect, when, withFields } from "../servers/misbehaving/index.ts";
import { freePort, Home, LANYARD, output, temporaryDirectory, textOf } from "../support/index.ts";
import { Account } from "./account.ts";
import { issueCertificate } from "./certificates.ts";
import { startProxy } from "./proxy.ts";

/** A server on real TLS, and a home whose browser trusts its CA as a company's would. */
async function behindTls(host: string, env = {}) {
  const certificate = await issueCertificate(host);
  const [server, home] = [await Misbehaving.start({ tls: certificate.tls }), new Home(env)];
  home.browser.onLink = (link) => {
    const resolve = `${new URL(link).host}:127.0.0.1`;
    return output("curl", [
      "--silent",
      "--location",
      "--cacert",
      certificate.caFile,
      "--resolve",
      resolve,
      link,
    ]);
  };
  const add = (...flags: string[]) => ["add", server.url, "--name", "it", ...flags];
  const expectWorking = async () => {
    server.issuer.dropAccessTokens();
    expect(textOf(await home.json(["call", "it", "whoami"]))).toBe("account-1");
    expect(await home.json(["revoke", "it"])).toMatchObject({ outcome: "confirmed" });
  };
  return { ...certificate, server, home, add, expectWorking };
}

describe("a private CA", () => {
  test("is trusted from --ca-file, for that connection alone", async () => {
    const { server, home, add, expectWorking, ca, caFile } = await behindTls("localhost");
    const refusal = await home.fails(add("--allow-private"));
    expect(refusal).toMatchObject({
      detail: expect.stringContaining("UnknownIssuer"),
      fix: { kind: "trust_ca" },
    });
    writeFileSync(`${caFile}.windows`, `\ufeff${ca.replaceAll("\n", "\r\n")}`);
    await home.json(add("--allow-private", "--ca-file", `${caFile}.windows`));
    await expectWorking();
    expect((await Account.refused(home, server.url)).fix).toEqual({ kind: "trust_ca" });
  });

  test("is trusted from the OS's store, as soon as it is there", async () => {
    const { home, add, expectWorking, ca } = await behindTls("localhost");
    const store = temporaryDirectory();
    writeFileSync(join(store, "ca-certificates.crt"), (await issueCertificate("localhost")).ca);
    // Only the broker, in a mount namespace of its own, sees this store.
    const script = 'mount --bind "$0" /etc/ssl/certs && exec "$1" broker';
    await output("unshare", ["--map-root-user", "--mount", "sh", "-c", script, store, LANYARD], {
      env: home.env,
    });
    expect((await home.fails(add("--allow-private"))).fix).toEqual({ kind: "trust_ca" });
    writeFileSync(join(store, "ca-certificates.crt"), ca);
    await home.json(add("--allow-private"));
    await expectWorking();
  });

  test("does not excuse a certificate for another name", async () => {
    const { server, ca } = await behindTls("other.localhost");
    const refusal = await Account.refused(await Home.open(), server.url.replace("other.", ""), {
      ca_pem: ca,
    });
    expect(refusal.detail).toMatch(/certificate not valid for name/);
    expect(server.requests).toEqual([]);
  });
});

describe("behind a proxy that ends TLS", () => {
  test("a redirect to plain http is followed over https instead", async () => {
    const { server, home, expectWorking, caFile } = await behindTls("localhost");
    server.quirks.path = "/mcp/";
    server.quirks.other = when(
      ({ url }) => url.pathname === "/mcp",
      redirect(307, server.url.replace("https", "http")),
    );
    const flags = ["--name", "it", "--allow-private", "--ca-file", caFile];
    expect(await home.json(["add", `${server.origin}/mcp`, ...flags])).toMatchObject({ url: server.url });
    await expectWorking();
  });
});

describe("an HTTP proxy", () => {
  test("from the owner's environment carries everything, whoever starts the broker later", async () => {
    const proxy = await startProxy();
    const { server, home, add, expectWorking, caFile } = await behindTls("mcp.test", {
      HTTPS_PROXY: proxy.url,
    });
    await home.json(add("--ca-file", caFile));
    home.env.HTTPS_PROXY = `http://127.0.0.1:${await freePort()}`;
    await home.restartBroker();
    await expectWorking();
    expect(new Set(proxy.asked)).toEqual(
      new Set([server.origin, server.issuerOrigin].map((it) => new URL(it).host)),
    );
    await home.run(["settings"]);
    expect(home.seen.join()).not.toMatch(/p%40ss|p@ss/);
  });

  test("that refuses is named as the cause", async () => {
    const proxy = await startProxy();
    const { home, add } = await behindTls("mcp.test", { HTTPS_PROXY: proxy.url.replace("me:", "stranger:") });
    expect((await home.fails(add())).detail).toMatch(/proxy/);
  });

  test("does not let a public server's metadata lead to this machine", async () => {
    const proxy = await startProxy();
    const { server, home, add, caFile } = await behindTls("mcp.test", { HTTPS_PROXY: proxy.url });
    const local = await Misbehaving.start();
    server.quirks.issuerMetadata = withFields({
      registration_endpoint: `${local.origin}/register`,
      token_endpoint: `${local.origin}/token`,
    });
    for (const flags of [[], ["--allow-private"]]) {
      expect((await home.fails(add("--ca-file", caFile, ...flags))).detail).toMatch(/this machine/);
    }
    expect(local.requests).toEqual([]);
  });

  test("is never used for loopback", async () => {
    const proxy = await startProxy();
    const { home, add, expectWorking, caFile } = await behindTls("localhost", {
      HTTP_PROXY: proxy.url,
      ALL_PROXY: proxy.url,
    });
    await home.json(add("--allow-private", "--ca-file", caFile));
    await expectWorking();
    expect(proxy.asked).toEqual([]);
  });
});
