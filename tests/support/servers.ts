import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { defer, temporaryDirectory } from "./cleanup.ts";
import { NODE, SYSTEM_PATH, TESTS } from "./paths.ts";
import { type Environment, Running } from "./process.ts";

/** For `NODE_OPTIONS`: confines a Node program's listeners to 127.0.0.1. */
export const LOOPBACK_ONLY = `--require ${JSON.stringify(join(TESTS, "support/loopback-only.cjs"))}`;

export interface ChildServer {
  port: number;
  origin: string;
  process: Running;
}

/** Has a server of this process listen on loopback until clean-up, and returns its port. */
export async function listen(server: Server, port = 0, host = "127.0.0.1"): Promise<number> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  await once(server.listen(port, host), "listening");
  defer(() => {
    server.close();
    sockets.forEach((socket) => socket.destroy());
  });
  return (server.address() as AddressInfo).port;
}

export async function freePort(): Promise<number> {
  const server = createServer();
  const port = await listen(server);
  await once(server.close(), "close");
  return port;
}

/** Starts a program that listens on the port in `PORT`, and returns once it does. */
export async function startServer(
  program: string,
  args: string[],
  env: Environment = {},
): Promise<ChildServer> {
  const port = Number(env.PORT ?? (await freePort()));
  const clean = {
    PATH: SYSTEM_PATH,
    HOME: temporaryDirectory(),
    PORT: String(port),
    NODE_OPTIONS: LOOPBACK_ONLY,
    FASTMCP_CHECK_FOR_UPDATES: "off",
  };
  const process = new Running(program, args, { env: { ...clean, ...env }, cwd: TESTS });
  await process.until(`port ${port} to open`, () => isListening(port), 55_000);
  return { port, origin: `http://127.0.0.1:${port}`, process };
}

/** The reference server of the MCP project. It needs no sign-in. */
export async function startEverything(transport: "streamableHttp" | "sse" = "streamableHttp") {
  const script = "node_modules/@modelcontextprotocol/server-everything/dist/index.js";
  const server = await startServer(NODE, [script, transport], { GZIP_ALLOWED_DOMAINS: "localhost" });
  return { ...server, url: `${server.origin}/${transport === "sse" ? "sse" : "mcp"}` };
}

export function isListening(port: number, host = "127.0.0.1"): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(port, host).on("error", () => resolve(false));
    socket.on("connect", () => resolve(!!socket.destroy()));
  });
}
