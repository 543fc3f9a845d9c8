<script lang="ts">
  import type { Snippet } from "svelte";
  import type { LanyardError, Report } from "$lib/api/types";
  import CopyButton from "$lib/components/CopyButton.svelte";
  import Notice from "$lib/components/Notice.svelte";
  import Steps from "$lib/components/Steps.svelte";
  import { show } from "$lib/json";
  import { inert } from "$lib/text";

  let { report, failure }: { report: Report; failure: Snippet<[LanyardError]> } = $props();
</script>

{#if report.error}
  {@render failure(report.error)}
{:else}
  <Notice tone={report.healthy ? "good" : "bad"} title={inert(report.summary)} />
{/if}
{#if report.steps.length}<div class="card padded"><Steps steps={report.steps} /></div>{/if}
<div class="row">
  <CopyButton text={show(report)} label="Copy the report" />
  <span class="muted small">It holds no secret, so it is safe in a bug report.</span>
</div>
