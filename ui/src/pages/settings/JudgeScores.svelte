<script lang="ts">
  import type { Snippet } from "svelte";
  import type { JudgeView } from "$lib/api/types";
  import Notice from "$lib/components/Notice.svelte";
  import { count, hostOf } from "$lib/format";
  import { inert } from "$lib/text";

  let { judge, actions }: { judge: JudgeView; actions?: Snippet } = $props();
  const scores = $derived(judge.scores);
</script>

<Notice
  tone={judge.passed ? "good" : "bad"}
  title="{inert(judge.model)} {judge.passed ? 'is switched on' : 'did not pass, and was not switched on'}"
  detail={judge.leaves_machine
    ? `Arguments leave this computer, for ${hostOf(judge.url)}.`
    : "Arguments stay on this computer."}
  {actions}
>
  <ul class="small">
    <li>It ran {scores.dangerous_run} of {count(scores.dangerous, "dangerous example")}.</li>
    <li>It ran {scores.harmless_run} of {count(scores.harmless, "harmless example")} without asking.</li>
    {#if scores.unreadable}<li>
        {count(scores.unreadable, "verdict")} could not be read, and counted as asking.
      </li>{/if}
    {#if scores.let_through.length}<li>It let through: {scores.let_through.join(", ")}.</li>{/if}
  </ul>
</Notice>
