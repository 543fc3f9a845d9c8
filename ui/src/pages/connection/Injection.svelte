<script lang="ts">
  import { untrack } from "svelte";
  import * as api from "$lib/api/owner";
  import type { ConnectionDetail, InjectedField, InjectionMode, OnMissing } from "$lib/api/types";
  import Form from "$lib/components/Form.svelte";
  import Rows from "$lib/components/Rows.svelte";
  import Section from "$lib/components/Section.svelte";
  import Select from "$lib/components/Select.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { router } from "$lib/state/route.svelte";
  import { toasts } from "$lib/state/toasts.svelte";
  import { options } from "$lib/words";
  import SourceField from "./SourceField.svelte";

  let { connection }: { connection: ConnectionDetail } = $props();

  const MODES = options<InjectionMode>({ locked: "Locked", ai: "AI" });
  const ON_MISSING = options<OnMissing>({ block: "Block", omit: "Omit", empty: "Empty" });
  const BLANK: InjectedField = { name: "", source: "user.email", mode: "locked", on_missing: "block" };

  const saved = untrack(() => connection);
  let headers = $state(saved.header_injection);
  let argumentKey = $state(saved.metadata_injection?.argument_key ?? "");
  let fields = $state(saved.metadata_injection?.fields ?? []);

  async function saveHeaders() {
    await api.edit(saved.id, { header_injection: headers });
    toasts.show({ text: "Saved the injected headers." });
  }

  async function saveFields() {
    await api.edit(saved.id, { metadata_injection: { argument_key: argumentKey.trim() || null, fields } });
    toasts.show({ text: "Saved the injected arguments." });
  }
</script>

<p class="muted">
  Lanyard can tell the server who is behind each call. The values come from
  <button class="link" onclick={() => router.go({ page: "settings" })}>your profile</button>.
</p>

<div class="stack loose">
  <Section title="Headers" detail="Added to every request. An agent cannot set or repeat them.">
    <Form action="Save headers" work={saveHeaders}>
      <Rows bind:items={headers} noun="header" blank={{ header: "", source: "user.email" }}>
        {#snippet row(it, bare)}
          <TextField label="Header" {bare} placeholder="X-User-Email" required bind:value={it.header} />
          <SourceField {bare} bind:source={it.source} />
        {/snippet}
      </Rows>
    </Form>
  </Section>

  <Section
    title="Arguments"
    detail="A locked field overwrites what the model sent and is hidden from it. An AI field is filled only when the model left it out."
  >
    <Form action="Save arguments" work={saveFields}>
      <TextField
        label="Argument that holds the fields"
        placeholder="None: each field is a top-level argument"
        bind:value={argumentKey}
      />
      <Rows bind:items={fields} noun="field" blank={BLANK}>
        {#snippet row(it, bare)}
          <TextField label="Field" {bare} placeholder="team_id" required bind:value={it.name} />
          <SourceField {bare} bind:source={it.source} />
          <Select label="Mode" {bare} options={MODES} bind:value={it.mode} />
          <Select label="If missing" {bare} options={ON_MISSING} bind:value={it.on_missing} />
        {/snippet}
      </Rows>
    </Form>
  </Section>
</div>
