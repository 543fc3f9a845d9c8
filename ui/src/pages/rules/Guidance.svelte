<script lang="ts">
  import { untrack } from "svelte";
  import * as api from "$lib/api/owner";
  import type { ConnectionDetail } from "$lib/api/types";
  import Form from "$lib/components/Form.svelte";
  import Section from "$lib/components/Section.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { useBroker } from "$lib/state/broker.svelte";

  let { connection }: { connection: ConnectionDetail } = $props();

  const { settings } = useBroker();
  let guidance = $state(untrack(() => connection.guidance ?? ""));
  const detail = $derived(
    settings.value?.judge?.passed
      ? "For tools set to Auto, the judge reads this and either runs the call or asks you."
      : "No judge is set up in Settings, so tools set to Auto ask you.",
  );
</script>

<Section title="Guidance for the judge" {detail}>
  <Form
    action="Save guidance"
    disabled={guidance.trim() === (connection.guidance ?? "").trim()}
    work={() => api.edit(connection.id, { guidance })}
  >
    <TextField
      label="Guidance"
      bare
      rows={3}
      placeholder="Comments and new issues are fine. Ask before closing or deleting anything."
      bind:value={guidance}
    />
  </Form>
</Section>
