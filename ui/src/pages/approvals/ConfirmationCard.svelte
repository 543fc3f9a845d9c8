<script lang="ts">
  import * as api from "$lib/api/owner";
  import type { Confirmation } from "$lib/api/types";
  import Notice from "$lib/components/Notice.svelte";
  import { countdown } from "$lib/format";
  import { now } from "$lib/state/clock";
  import { Task } from "$lib/state/task.svelte";
  import { inert } from "$lib/text";
  import Card from "./Card.svelte";

  let { confirmation }: { confirmation: Confirmation } = $props();
  const task = new Task();
</script>

<Card
  yes="Confirm"
  no="Refuse"
  canSayYes
  time="{countdown(confirmation.expires_at, now())} left"
  error={task.error}
  onyes={() => task.run(() => api.confirm(confirmation.id))}
  onno={() => task.run(() => api.refuse(confirmation.id))}
>
  <h2>The <strong>command line</strong> asks you to confirm a change</h2>
  <p class="card padded"><strong>{inert(confirmation.action)}</strong></p>
  <Notice
    title="Confirm only if you just ran this command"
    detail="An agent with a shell can ask for it too."
  />
</Card>
