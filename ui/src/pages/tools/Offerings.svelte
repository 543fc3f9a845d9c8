<!-- A list of the server's resources, templates or prompts. -->
<script lang="ts">
  import type { JsonValue } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Marked from "$lib/components/Marked.svelte";
  import { asArray, asObject, asText } from "$lib/json";
  import { contains, inert } from "$lib/text";

  interface Props {
    items: JsonValue[];
    search: string;
    onread?: (uri: string) => void;
  }

  let { items, search, onread }: Props = $props();

  const FIRST = 50;
  const found = $derived(
    items
      .map(asObject)
      .map((it) => ({
        name: asText(it.title ?? it.name),
        uri: asText(it.uri ?? it.uriTemplate),
        parameters: asArray(it.arguments).map((parameter) => asText(asObject(parameter).name)),
        description: asText(it.description),
      }))
      .filter(({ name, uri, description }) => contains(`${name} ${uri} ${description}`, search)),
  );
</script>

<ul class="card list">
  {#each found.slice(0, FIRST) as { name, uri, parameters, description }, at (at)}
    <li class="row">
      <div class="grow">
        <p class="clip">
          <strong><Marked text={name} {search} /></strong>&ensp;<code class="muted">
            <Marked text={uri || parameters.join(", ")} {search} />
          </code>
        </p>
        {#if description}<p class="muted small"><Marked text={description} {search} /></p>{/if}
      </div>
      {#if onread}<Button aria-label="Read {inert(name)}" onclick={() => onread(uri)}>Read</Button>{/if}
    </li>
  {:else}
    <li class="muted">{items.length ? "None matches." : "The server offers none."}</li>
  {/each}
  {#if found.length > FIRST}<li class="muted">And {found.length - FIRST} more. Search to find one.</li>{/if}
</ul>
