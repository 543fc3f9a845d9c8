<script lang="ts">
  import CircleAlert from "@lucide/svelte/icons/circle-alert";
  import CircleCheck from "@lucide/svelte/icons/circle-check";
  import Info from "@lucide/svelte/icons/info";
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import type { Snippet } from "svelte";
  import type { Tone } from "../words";

  interface Props {
    title: string;
    detail?: string | null;
    tone?: Tone;
    /** Below the text. */
    children?: Snippet;
    /** Beside the text. */
    actions?: Snippet;
  }

  let { title, detail, tone = "neutral", children, actions }: Props = $props();
  const ICONS = { neutral: Info, accent: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };
  const Icon = $derived(ICONS[tone]);
</script>

<!-- The broker's messages put commands between backticks. -->
{#snippet prose(text: string)}
  {#each text.split(/`([^`]+)`/) as piece, at (at)}{#if at % 2}<code>{piece}</code>{:else}{piece}{/if}{/each}
{/snippet}

<div class="notice" data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
  <Icon />
  <div class="stack grow">
    <div class="row">
      <div class="grow">
        <p class="title">{@render prose(title)}</p>
        {#if detail}<p class="muted">{@render prose(detail)}</p>{/if}
      </div>
      {@render actions?.()}
    </div>
    {@render children?.()}
  </div>
</div>

<style>
  .notice {
    display: flex;
    flex: none;
    gap: 10px;
    padding: 11px 14px;
    border: 1px solid color-mix(in srgb, var(--tone) 20%, transparent);
    border-radius: var(--radius-large);
    background: var(--tone-soft);
  }
  .notice > :global(svg) {
    margin-top: 2px;
    color: var(--tone);
  }
  .title {
    font-weight: 500;
  }
  /* A tone must not reach the controls inside. */
  .stack {
    --tone: initial;
    --tone-soft: initial;
  }
</style>
