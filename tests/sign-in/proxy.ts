import { createServer } from "node:http";
import { connect } from "node:net";
import { listen } from "../support/index.ts";

/** An HTTP proxy with a password. Whatever host it is asked for, it connects to this machine. */
export async function startProxy(onlyPort?: number) {
  const asked: string[] = [];
  const proxy = createServer((request, response) => {
    asked.push(request.url ?? "");
    response.writeHead(502).end();
  });
  proxy.on("connect", ({ url = "", headers }, socket) => {
    asked.push(url);
    if (headers["proxy-authorization"] !== `Basic ${btoa("me:p@ss")}`)
      return void socket.end("HTTP/1.1 407 Who?\r\n\r\n");
    const upstream = connect(onlyPort ?? Number(url.split(":")[1]), "127.0.0.1", () =>
      socket.write("HTTP/1.1 200 OK\r\n\r\n"),
    );
    socket.on("error", () => upstream.destroy());
    upstream.on("error", () => socket.destroy());
    socket.pipe(upstream).pipe(socket);
  });
  return { asked, url: `http://me:p%40ss@127.0.0.1:${await listen(proxy)}` };
}
