<script lang="ts">
  import type { Trial } from "$lib/api/types";
  import Notice from "$lib/components/Notice.svelte";
  import { count, listed, shortTime } from "$lib/format";
  import { inert } from "$lib/text";

  let { trial }: { trial: Trial } = $props();

  const effects = $derived(
    (["stopped", "held", "freed"] as const).filter((it) => trial[it]).map((it) => `${it} ${trial[it]}`),
  );
</script>

<Notice
  tone="accent"
  title="This would have {effects.length ? listed(effects) : 'changed none'} of last week's {count(
    trial.calls,
    'call',
  )}."
  detail={trial.unknown ? `The arguments of ${count(trial.unknown, "call")} were too long to keep.` : null}
/>
{#if trial.examples.length}
  <ul class="stack tight small" aria-label="Calls that it changes">
    {#each trial.examples as call (call.id)}
      <li class="clip">
        <span class="muted number">{shortTime(call.at)}</span>
        {call.agent ?? "You"} <code>{inert(`${call.tool ?? call.method} ${call.arguments ?? ""}`)}</code>
      </li>
    {/each}
  </ul>
{/if}
