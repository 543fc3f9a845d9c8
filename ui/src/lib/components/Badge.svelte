<script lang="ts">
  import type { Tone } from "../words";

  let { label, tone = "neutral", dot = false }: { label: string; tone?: Tone; dot?: boolean } = $props();
</script>

<span class={["badge", { dot }]} data-tone={tone}>{label}</span>

<style>
  .badge {
    display: inline-flex;
    flex: none;
    align-items: center;
    gap: 5px;
    height: 20px;
    padding: 0 8px;
    border-radius: 10px;
    background: var(--tone-soft);
    color: var(--tone);
    font: 500 11.5px var(--sans);
    white-space: nowrap;
  }
  .dot::before {
    width: 6px;
    height: 6px;
    border-radius: 50%;
    background: currentColor;
    content: "";
  }
</style>
