import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { beforeAll, describe, expect, test } from "vitest";
import { TRANSPORTS } from "../servers/scripted.ts";
import { SdkServer } from "../servers/sdk.ts";
import { type ConnectionDetail, defer, startEverything, textOf, until } from "../support/index.ts";
import { VIAS } from "./agent.ts";
import { lend, type Lent, sharedHome } from "./lend.ts";

const AGENTS = VIAS.flatMap((via) => (["legacy", "auto"] as const).map((mode) => ({ via, mode })));
const home = sharedHome();

describe.each(TRANSPORTS)("a server that speaks only %s", (transport) => {
  let server: SdkServer;
  let connection: Lent;

  beforeAll(async () => {
    server = await SdkServer.start(transport);
    connection = await lend(home(), server.url);
  });

  test("is detected", async () => {
    expect((await home().api.get<ConnectionDetail>(connection.route)).transport).toBe(transport);
  });

  describe.each(AGENTS)("and an agent on $via that negotiates $mode", (how) => {
    const isStateless = transport === "stateless" && how.mode === "auto";
    let agent: Client;
    beforeAll(async () => void (agent = await connect(connection, how)));

    test("tools, resources, templates, prompts and completion", async () => {
      expect(agent.getNegotiatedProtocolVersion()).toBe(isStateless ? "2026-07-28" : "2025-11-25");
      expect(agent.getServerVersion()?.name).toBe("sdk");
      expect((await agent.listTools()).tools).toHaveLength(7);
      expect(textOf(await agent.callTool({ name: "add", arguments: { a: 2, b: 3 } }))).toBe("5");
      expect((await agent.listResources()).resources).toMatchObject([{ uri: "note://first" }]);
      expect((await agent.listResourceTemplates()).resourceTemplates).toMatchObject([{ name: "any" }]);
      const { contents } = await agent.readResource({ uri: "draft://plan" });
      expect(contents).toMatchObject([{ text: "The text of plan" }]);
      const { messages } = await agent.getPrompt({ name: "greet", arguments: { name: "Ada" } });
      expect(messages).toMatchObject([{ content: { text: "Greet Ada" } }]);
      const ref = { type: "ref/prompt", name: "greet" } as const;
      const { completion } = await agent.complete({ ref, argument: { name: "name", value: "A" } });
      expect(completion.values).toEqual(["Ada"]);
    });

    test("progress and logging", async () => {
      const heard: unknown[] = [];
      agent.setNotificationHandler(
        "notifications/progress",
        ({ params }) => void heard.push(params.progress),
      );
      agent.setNotificationHandler("notifications/message", ({ params }) => void heard.push(params.data));
      if (!isStateless) await agent.setLoggingLevel("info");
      const level = isStateless && { "io.modelcontextprotocol/logLevel": "info" };
      await agent.callTool({ name: "report", _meta: { progressToken: "ours", ...level } });
      await expect.poll(() => heard).toEqual([1, 2, "Halfway"]);
    });

    test.each([
      ["elicit", "teal"],
      ["sample", "Something"],
      ["roots", "file:///project"],
    ])("the server's question: %s", async (name, answer) => {
      expect(textOf(await agent.callTool({ name }))).toContain(answer);
    });

    test("cancellation", async () => {
      const [stop, index] = [new AbortController(), server.waits.length];
      const call = agent.callTool({ name: "wait" }, { signal: stop.signal });
      const running = await until("the call to start", () => server.waits[index]);
      stop.abort();
      await expect(call).rejects.toThrow();
      await expect.poll(() => running.aborted).toBe(true);
    });

    test("a subscription to a resource", async () => {
      const updated = new Set<string>();
      agent.setNotificationHandler(
        "notifications/resources/updated",
        (it) => void updated.add(it.params.uri),
      );
      if (isStateless) await agent.listen({ resourceSubscriptions: ["note://first"] });
      else await agent.subscribeResource({ uri: "note://first" });
      await agent.callTool({ name: "touch" });
      await expect.poll(() => [...updated]).toEqual(["note://first"]);
    });
  });
});

describe.each(["sse", "streamableHttp"] as const)("server-everything over %s", (transport) => {
  let connection: Lent;
  beforeAll(async () => {
    connection = await lend(home(), (await startEverything(transport)).url, { start: "runtime_asks" });
  });

  test("runs a task to its end", async () => {
    const agent = await connection.agent({ capabilities: { tasks: {} } });
    const { result } = await agent.call("simulate-research-query", { topic: "knots" }, { task: {} });
    const { taskId } = (result as unknown as { task: { taskId: string } }).task;
    expect((await agent.request("tasks/get", { taskId })).result?.status).toBe("working");
    expect(textOf((await agent.request("tasks/result", { taskId })).result)).toContain("knots");
  });

  test.each(AGENTS)("serves an agent on $via that negotiates $mode", async (how) => {
    const agent = await connect(connection, how);
    expect(textOf(await agent.callTool({ name: "echo", arguments: { message: "hello" } }))).toContain(
      "hello",
    );
    // It offers this tool only to a client that can sample.
    const sampling = { name: "trigger-sampling-request", arguments: { prompt: "Speak" } };
    expect((await agent.listTools()).tools.map(({ name }) => name)).toContain(sampling.name);
    expect(textOf(await agent.callTool(sampling))).toContain("Something");
  });
});

async function connect(connection: Lent, { via, mode }: (typeof AGENTS)[number]): Promise<Client> {
  const capabilities = { elicitation: {}, sampling: {}, roots: {} };
  const agent = new Client({ name: "sdk", version: "1.0.0" }, { capabilities, versionNegotiation: { mode } });
  agent.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { colour: "teal" } }));
  agent.setRequestHandler("roots/list", () => ({ roots: [{ uri: "file:///project" }] }));
  agent.setRequestHandler("sampling/createMessage", () => ({
    model: "none",
    role: "assistant",
    content: { type: "text", text: "Something" },
  }));
  defer(() => agent.close());
  if (via === "stdio") await agent.connect(new StdioClientTransport(connection.entry));
  else {
    const { url, headers } = await connection.httpEntry();
    await agent.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  }
  return agent;
}
