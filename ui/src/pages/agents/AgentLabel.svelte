<script lang="ts">
  import type { AgentView } from "$lib/api/types";
  import Avatar from "$lib/components/Avatar.svelte";
  import { inert } from "$lib/text";
  import { titleOf } from "./agents.svelte";

  let { view }: { view: AgentView } = $props();
</script>

<Avatar name={titleOf(view)} size={28} />
<span class="grow" title={view.agent}>
  <strong class="clip">{titleOf(view)}</strong>
  {#if view.project}
    <!-- The end of a path says most, so its start is cut. -->
    <span class="clip muted small" dir="rtl"><bdi dir="ltr">{inert(view.project)}</bdi></span>
  {/if}
</span>

<style>
  .clip {
    display: block;
    text-align: left;
  }
</style>
