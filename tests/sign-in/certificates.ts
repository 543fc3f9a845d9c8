import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { output, temporaryDirectory } from "../support/index.ts";

/** A new private CA, and a server certificate from it. */
export async function issueCertificate(host: string) {
  const cwd = temporaryDirectory();
  const request = (name: string, ...more: string[]) => {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", `${name}.key`];
    return output(
      "openssl",
      [
        "req",
        "-x509",
        "-days",
        "1",
        ...key,
        "-subj",
        `/CN=${name} ${basename(cwd)}`,
        "-out",
        `${name}.pem`,
        ...more,
      ],
      { cwd },
    );
  };
  await request("ca");
  await request(
    "server",
    "-CA",
    "ca.pem",
    "-CAkey",
    "ca.key",
    "-addext",
    `subjectAltName=DNS:${host}`,
    "-addext",
    "basicConstraints=CA:FALSE",
  );
  const read = (name: string) => readFileSync(join(cwd, name), "utf8");
  return {
    caFile: join(cwd, "ca.pem"),
    ca: read("ca.pem"),
    tls: { host, key: read("server.key"), cert: read("server.pem") },
  };
}
