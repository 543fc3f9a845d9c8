<!-- Shows what attaching would change in the agent's file, and then makes the change. -->
<script lang="ts">
  import { untrack } from "svelte";
  import * as api from "$lib/api/owner";
  import { previewAttach } from "$lib/api/runtimes";
  import type { ConnectionId, RuntimeView, Start, Via } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Checkbox from "$lib/components/Checkbox.svelte";
  import Disclosure from "$lib/components/Disclosure.svelte";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import { useBroker } from "$lib/state/broker.svelte";
  import { Task } from "$lib/state/task.svelte";
  import AgentChoice from "./AgentChoice.svelte";
  import { runtimeOf, type Given } from "./agents.svelte";
  import PathField from "./PathField.svelte";
  import Preview from "./Preview.svelte";
  import StartChoice from "./StartChoice.svelte";

  interface Props {
    runtimes: RuntimeView[];
    /** Without it, the owner ticks them. */
    connection?: ConnectionId;
    /** Without it, the owner names one. */
    agent?: string;
    /** How the agent reaches its other connections. */
    via?: Via;
    onattached: (given: Given) => void;
  }

  let { runtimes, connection, agent, via, onattached }: Props = $props();

  const broker = useBroker();
  const task = new Task();
  const installed = $derived(runtimes.filter((it) => it.installed));
  let name = $state(untrack(() => agent ?? likelyAgent()));
  let chosen = $state.raw(untrack(() => (connection ? [connection] : [])));
  let start = $state<Start>("ask_before_writes");
  let preview = $state<ReturnType<typeof Preview>>();
  const typed = $state(
    untrack(() => ({ http: via === "http", socket: via === "socket", project: "", file: "" })),
  );

  const runtime = $derived(runtimes.find((it) => it.name === runtimeOf(name).trim().toLowerCase()));
  // A choice that is not on show must have no effect.
  const takesHttp = $derived(!typed.socket && runtime?.takes_http !== false);
  const takesFile = $derived(!typed.socket && runtime !== undefined);
  const takesProject = $derived(takesFile && runtime?.has_projects && !name.includes("@"));
  const request = $derived({
    agent: takesProject && typed.project.trim() ? `${name.trim()}@${typed.project.trim()}` : name,
    connections: chosen,
    http: takesHttp && typed.http,
    socket: typed.socket,
    file: (takesFile && typed.file.trim()) || undefined,
  });
  const isComplete = $derived(chosen.length > 0 && name.trim() !== "");

  /** An installed runtime before any other, and never one that has the connection already. */
  function likelyAgent() {
    const isFree = (name: string) =>
      !broker.attachments.value?.some((it) => it.agent === name && it.connection === connection);
    return [...installed.map((it) => it.name), ...broker.agents, "my-agent"].find(isFree) ?? "";
  }

  function choose(id: ConnectionId, isChosen: boolean) {
    chosen = isChosen ? [...chosen, id] : chosen.filter((other) => other !== id);
  }

  function submit(event: SubmitEvent) {
    event.preventDefault();
    const [body, isWritten] = [{ ...request, start }, takesFile];
    void task.run(async () => onattached({ entries: await api.attach(body), http: body.http, isWritten }));
  }
</script>

<form class="stack" onsubmit={submit}>
  {#if !agent}<AgentChoice bind:value={name} {installed} {runtime} />{/if}
  {#if !connection}
    <fieldset class="columns">
      <legend class="label">Connections</legend>
      {#each broker.connections.value ?? [] as { id, name } (id)}
        <Checkbox label={name} bind:checked={() => chosen.includes(id), (is) => choose(id, is)} />
      {/each}
    </fieldset>
  {/if}
  <StartChoice bind:value={start} />
  <Disclosure
    label={runtime ? "One project, another file or a sandbox" : "In a sandbox"}
    open={via === "socket"}
  >
    {#if takesProject}
      <PathField label="Project folder" placeholder="Every project" folder bind:value={typed.project} />
    {/if}
    {#if takesFile}
      <PathField label="The runtime's file" placeholder="Its usual place" bind:value={typed.file} />
    {/if}
    <Checkbox
      label="It runs in a container, a sandbox or over SSH"
      hint="It gets a socket that serves this agent only. No file is edited."
      bind:checked={typed.socket}
    />
  </Disclosure>
  {#if isComplete}<Preview bind:this={preview} read={() => previewAttach(request)} />{/if}
  <footer class="stack">
    <ErrorNotice error={task.error} />
    <div class="row">
      <div class="grow">
        {#if takesHttp}<Checkbox label="Use HTTP instead of stdio" bind:checked={typed.http} />{/if}
      </div>
      <Button kind="primary" type="submit" busy={task.busy} disabled={!preview?.isShown()}>Attach</Button>
    </div>
  </footer>
</form>

<style>
  fieldset {
    row-gap: 4px;
  }
  legend {
    padding: 0 0 4px;
  }
  /* The button stays in view below a long change. */
  footer {
    position: sticky;
    bottom: var(--footer-bottom, 0);
    margin-bottom: -12px;
    padding: 12px 0;
    border-top: 1px solid var(--line);
    background: var(--surface);
  }
  :global([role="dialog"]) footer {
    --footer-bottom: -20px;
    margin: 0 -20px -20px;
    padding-inline: 20px;
    border-radius: 0 0 var(--radius-large) var(--radius-large);
  }
</style>
