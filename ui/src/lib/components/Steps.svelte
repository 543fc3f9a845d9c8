<!-- What a discovery or a test sent, and what came back. -->
<script lang="ts">
  import Check from "@lucide/svelte/icons/check";
  import LoaderCircle from "@lucide/svelte/icons/loader-circle";
  import Minus from "@lucide/svelte/icons/minus";
  import X from "@lucide/svelte/icons/x";
  import type { Step } from "../api/types";
  import { duration } from "../format";
  import { inert } from "../text";
  import { STEP } from "../words";

  let { steps, busy = false }: { steps: Step[]; busy?: boolean } = $props();

  const MARKS = {
    ok: { icon: Check, tone: "good", word: "Done" },
    miss: { icon: Minus, tone: "neutral", word: "Not there" },
    failed: { icon: X, tone: "bad", word: "Failed" },
  };
</script>

<ol aria-label="Steps" aria-live="polite">
  {#each steps as step, at (at)}
    {const mark = $derived(MARKS[step.outcome])}
    <li>
      <span class="mark" data-tone={mark.tone} role="img" aria-label={mark.word}><mark.icon /></span>
      <div class="grow">
        <p><strong>{STEP[step.kind]}</strong> <span class="muted">{inert(step.received)}</span></p>
        {#if step.sent}<p class="sent mono muted">{inert(step.sent)}</p>{/if}
      </div>
      {#if step.sent}<span class="muted small number">{duration(step.millis)}</span>{/if}
    </li>
  {/each}
  {#if busy}
    <li class="muted"><span class="mark"><LoaderCircle class="spin" /></span>Waiting for the server…</li>
  {/if}
</ol>

<style>
  li {
    position: relative;
    display: flex;
    gap: 10px;
  }
  li:not(:last-child) {
    padding-bottom: 10px;
  }
  li:not(:last-child)::before {
    position: absolute;
    inset: 22px auto 2px 9.5px;
    border-left: 1px solid var(--line);
    content: "";
  }
  strong {
    margin-right: 4px;
    font-weight: 500;
  }
  .sent {
    font-size: 11px;
  }
  .mark {
    display: grid;
    flex: none;
    place-items: center;
    width: 20px;
    height: 20px;
    border-radius: 50%;
  }
  .mark[data-tone] {
    background: var(--tone-soft);
    color: var(--tone);
  }
  .mark[data-tone] :global(svg) {
    width: 12px;
    height: 12px;
    stroke-width: 3;
  }
</style>
