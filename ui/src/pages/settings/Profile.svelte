<script lang="ts">
  import { untrack } from "svelte";
  import * as api from "$lib/api/owner";
  import type { Profile } from "$lib/api/types";
  import Form from "$lib/components/Form.svelte";
  import Pairs from "$lib/components/Pairs.svelte";
  import Section from "$lib/components/Section.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { toasts } from "$lib/state/toasts.svelte";
  import { fromPairs, toPairs } from "../connections/draft";

  let { profile }: { profile: Profile } = $props();

  const saved = untrack(() => profile);
  let typed = $state({ name: saved.name ?? "", email: saved.email ?? "", id: saved.id ?? "" });
  let attributes = $state(toPairs(saved.attributes));

  async function save() {
    const [name, email, id] = [
      typed.name.trim() || null,
      typed.email.trim() || null,
      typed.id.trim() || null,
    ];
    await api.editSettings({ profile: { name, email, id, attributes: fromPairs(attributes) } });
    toasts.show({ text: "Saved your profile." });
  }
</script>

<Section title="Profile" detail="Sent only to the connections that you set up to tell who is asking.">
  <Form action="Save profile" work={save}>
    <div class="columns">
      <TextField label="Name" bind:value={typed.name} />
      <TextField label="Email" bind:value={typed.email} />
      <TextField label="Id" bind:value={typed.id} />
    </div>
    <Pairs noun="attribute" bind:pairs={attributes} />
  </Form>
</Section>
