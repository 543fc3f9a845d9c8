<script lang="ts">
  import Pencil from "@lucide/svelte/icons/pencil";
  import type { ImportSource, Offer } from "$lib/api/types";
  import Badge from "$lib/components/Badge.svelte";
  import Button from "$lib/components/Button.svelte";
  import Checkbox from "$lib/components/Checkbox.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { listed } from "$lib/format";
  import { inert } from "$lib/text";
  import type { Draft } from "./choices";

  let { offer, draft, onchange }: { offer: Offer; draft: Draft; onchange: (draft: Draft) => void } = $props();

  let isRenaming = $state(false);
  const change = (part: Partial<Draft>) => onchange({ ...draft, ...part });
  const source = ({ entry, file, wrapped, off }: ImportSource) =>
    `${entry} in ${file}${wrapped ? ", through mcp-remote" : ""}${off ? ", switched off" : ""}`;
  const facts = $derived({
    From: offer.sources.map(source),
    Agents: offer.agents.length ? [listed(offer.agents)] : [],
    Secrets: offer.secrets.map((header) => `${header} moves into the vault`),
    Rules: offer.rules,
    Notes: offer.notes,
  });
</script>

<li class="row">
  <Checkbox
    label="Import {offer.name}"
    bare
    bind:checked={() => draft.isTaken, (isTaken) => change({ isTaken })}
  />
  <div class="stack grow">
    <div>
      <div class="row head">
        <h2 class="clip">{draft.name || offer.name}</h2>
        <div class="grow">
          {#if !offer.existing && draft.isTaken && !isRenaming}
            <Button
              kind="quiet"
              icon={Pencil}
              label="Rename {offer.name}"
              onclick={() => (isRenaming = true)}
            />
          {/if}
        </div>
        {#if offer.is_private}<Badge label="Private address" tone="warn" />{/if}
        {#if offer.existing}<Badge label="Already a connection" tone="accent" />{/if}
      </div>
      <code class="muted">{inert(offer.url)}</code>
    </div>
    {#if draft.isTaken}
      <dl class="facts small">
        {#each Object.entries(facts).filter(([, lines]) => lines.length) as [term, lines] (term)}
          <dt>{term}</dt>
          <dd>
            {#each lines as line, at (at)}<p>{inert(line)}</p>{/each}
          </dd>
        {/each}
      </dl>
      {#if isRenaming}
        <TextField
          label="Name for {offer.name}"
          required
          bind:value={() => draft.name, (name) => change({ name })}
        />
      {/if}
      {#each offer.needs as { header, reference }, at (at)}
        {const isOptional = $derived(header.toLowerCase() === "authorization")}
        <TextField
          label="{inert(header)} for {offer.name}"
          hint="The file points to {inert(reference)}, which Lanyard does not read. {isOptional
            ? 'Paste the token, or leave this empty to sign in.'
            : 'Paste its value.'}"
          type="password"
          required={!isOptional}
          bind:value={
            () => draft.values[header] ?? "", (to) => change({ values: { ...draft.values, [header]: to } })
          }
        />
      {/each}
    {/if}
  </div>
</li>

<style>
  .head {
    gap: 4px;
    height: 21px;
  }
  .head .grow {
    display: flex;
  }
  li {
    align-items: start;
    gap: 12px;
  }
  .stack {
    gap: 8px;
  }
  dl {
    grid-template-columns: 52px minmax(0, 1fr);
    gap: 2px 8px;
  }
</style>
