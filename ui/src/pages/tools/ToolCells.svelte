<!-- A tool's name, and the rule that decides for it. -->
<script lang="ts">
  import RotateCcw from "@lucide/svelte/icons/rotate-ccw";
  import type { Scope, ToolView } from "$lib/api/types";
  import Badge from "$lib/components/Badge.svelte";
  import Button from "$lib/components/Button.svelte";
  import Marked from "$lib/components/Marked.svelte";
  import { capitalised } from "$lib/format";
  import { show } from "$lib/json";
  import { inert } from "$lib/text";
  import { LAYER } from "$lib/words";

  interface Props {
    tool: ToolView;
    search: string;
    scope: Scope;
    onopen: () => void;
    onreset: () => void;
  }

  let { tool, search, scope, onopen, onreset }: Props = $props();

  const rule = $derived(tool.rule);
  const ruleName = $derived(rule && typeof rule.subject !== "string" ? rule.subject.tool : undefined);
  const isOwn = $derived(ruleName === tool.name && show(rule?.scope) === show(scope) && !rule?.expires_at);
</script>

<div role="cell" class="tool">
  <div class="row">
    <button class="clip" onclick={onopen}><Marked text={tool.name} {search} /></button>
    {#if tool.pending}<Badge label={tool.accepted ? "Changed" : "New"} tone="accent" />{/if}
  </div>
  <p class="muted small clip"><Marked text={tool.description?.slice(0, 300) ?? ""} {search} /></p>
</div>
<div role="cell" class="row source" title={capitalised(inert(tool.reason))}>
  <span class={["clip small", { muted: tool.layer === "default" }]}>
    {#if ruleName && ruleName !== tool.name}<code>{inert(ruleName)}</code>{:else}{LAYER[tool.layer]}{/if}
  </span>
  {#if isOwn}<Button kind="quiet" icon={RotateCcw} label="Reset {inert(tool.name)}" onclick={onreset} />{/if}
</div>

<style>
  .tool {
    line-height: 1.4;
  }
  button {
    font-weight: 600;
  }
  button:hover {
    color: var(--accent-text);
    text-decoration: underline;
  }
  .source {
    gap: 2px;
  }
</style>
