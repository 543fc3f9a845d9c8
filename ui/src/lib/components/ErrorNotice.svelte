<script lang="ts">
  import type { Snippet } from "svelte";
  import type { LanyardError } from "../api/types";
  import { inert } from "../text";
  import type { Tone } from "../words";
  import Notice from "./Notice.svelte";

  interface Props {
    error: LanyardError | null | undefined;
    tone?: Tone;
    children?: Snippet;
    actions?: Snippet;
  }

  let { error, tone = "bad", children, actions }: Props = $props();
</script>

{#if error}
  <Notice {tone} title={inert(error.detail)} detail={inert(error.next)} {children} {actions} />
{/if}
