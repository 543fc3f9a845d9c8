import { randomUUID } from "node:crypto";
import { createServer, type RequestListener } from "node:http";
import { NodeStreamableHTTPServerTransport, toNodeHandler } from "@modelcontextprotocol/node";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import {
  completable,
  createMcpHandler,
  type InputRequest,
  inputRequired,
  McpServer,
  ResourceTemplate,
  type ServerNotifier,
} from "@modelcontextprotocol/server";
import { z } from "zod";
import { defer, listen, type Transport } from "../support/index.ts";

const QUESTIONS: Record<string, InputRequest> = {
  elicit: inputRequired.elicit({
    message: "Which colour?",
    requestedSchema: { type: "object", properties: { colour: { type: "string" } } },
  }),
  sample: inputRequired.createMessage({
    messages: [{ role: "user", content: { type: "text", text: "Say something." } }],
    maxTokens: 10,
  }),
  roots: inputRequired.listRoots(),
};

/** The same features on the official TypeScript SDK, behind exactly one transport. */
export class SdkServer {
  url = "";
  /** Of each call to `wait`, whether it has been cancelled. */
  readonly waits: AbortSignal[] = [];
  #notifier?: ServerNotifier;

  static async start(transport: Transport): Promise<SdkServer> {
    const server = new SdkServer();
    const serve = { sse: server.#sse, handshake: server.#handshake, stateless: server.#stateless }[transport];
    server.url = `http://127.0.0.1:${await listen(createServer(serve.call(server)))}/mcp`;
    return server;
  }

  #stateless(): RequestListener {
    const handler = createMcpHandler(() => this.#features(), { legacy: "reject" });
    this.#notifier = handler.notify;
    defer(() => handler.close());
    const serve = toNodeHandler(handler);
    return (request, response) => void serve(request, response);
  }

  #handshake(): RequestListener {
    const sessions = new Map<unknown, NodeStreamableHTTPServerTransport>();
    const open = async () => {
      const transport: NodeStreamableHTTPServerTransport = new NodeStreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => void sessions.set(id, transport),
      });
      await this.#features().connect(transport);
      return transport;
    };
    return (request, response) => {
      const transport = Promise.resolve(sessions.get(request.headers["mcp-session-id"]) ?? open());
      void transport.then((it) => it.handleRequest(request, response));
    };
  }

  #sse(): RequestListener {
    const sessions = new Map<unknown, SSEServerTransport>();
    return (request, response) => {
      const session = sessions.get(request.url?.split("sessionId=")[1]);
      if (session) return void session.handlePostMessage(request, response);
      if (request.url !== "/mcp") return void response.writeHead(404).end();
      if (request.method !== "GET") return void response.writeHead(405).end();
      const transport = new SSEServerTransport("/messages", response);
      sessions.set(transport.sessionId, transport);
      void this.#features().connect(transport);
    };
  }

  #features(): McpServer {
    const capabilities = { logging: {}, resources: { subscribe: true, listChanged: true } };
    const server = new McpServer({ name: "sdk", version: "1.0.0" }, { capabilities });
    const saying = (text: string) => ({ content: [{ type: "text" as const, text }] });
    const annotations = { readOnlyHint: true };

    const sum = z.object({ a: z.number(), b: z.number() });
    server.registerTool("add", { annotations, inputSchema: sum }, ({ a, b }) => saying(String(a + b)));
    server.registerTool("report", { annotations }, async ({ mcpReq }) => {
      const progressToken = mcpReq._meta?.progressToken ?? "";
      for (const progress of [1, 2]) {
        await mcpReq.notify({ method: "notifications/progress", params: { progressToken, progress } });
      }
      await mcpReq.log("error", "Halfway");
      return saying("Reported");
    });
    server.registerTool("wait", { annotations }, ({ mcpReq }) => {
      this.waits.push(mcpReq.signal);
      return new Promise(() => undefined);
    });
    for (const [name, question] of Object.entries(QUESTIONS)) {
      server.registerTool(name, { annotations }, ({ mcpReq }) => {
        const answer = mcpReq.inputResponses?.question;
        return answer ? saying(JSON.stringify(answer)) : inputRequired({ inputRequests: { question } });
      });
    }
    server.registerTool("touch", { annotations }, async () => {
      if (this.#notifier) this.#notifier.resourceUpdated("note://first");
      else await server.server.sendResourceUpdated({ uri: "note://first" });
      return saying("Touched");
    });

    const read = (uri: URL) => ({ contents: [{ uri: uri.href, text: `The text of ${uri.host}` }] });
    server.registerResource("first", "note://first", {}, read);
    server.registerResource("any", new ResourceTemplate("draft://{name}", { list: undefined }), {}, read);
    server.server.setRequestHandler("resources/subscribe", () => ({}));
    const argsSchema = z.object({ name: completable(z.string(), (start) => [`${start}da`]) });
    server.registerPrompt("greet", { argsSchema }, ({ name }) => ({
      messages: [{ role: "user", content: { type: "text", text: `Greet ${name}` } }],
    }));
    return server;
  }
}
