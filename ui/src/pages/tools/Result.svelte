<!-- What a tool or a resource gave back: its text, and all of it as JSON. -->
<script lang="ts">
  import type { JsonValue } from "$lib/api/types";
  import Code from "$lib/components/Code.svelte";
  import CopyButton from "$lib/components/CopyButton.svelte";
  import Disclosure from "$lib/components/Disclosure.svelte";
  import { asArray, asObject, asText, pretty } from "$lib/json";

  let { json }: { json: string } = $props();

  // A result can be 64 MB, which no page can lay out.
  const LONGEST = 100_000;
  const result = $derived(asObject(JSON.parse(json) as JsonValue));
  const parts = $derived(asArray(result.content ?? result.contents));
  const text = $derived(
    parts
      .map((part) => asText(asObject(part).text))
      .join("\n")
      .trim(),
  );
</script>

<section
  class="stack"
  aria-label="Result"
  {@attach (section) => section.scrollIntoView({ block: "nearest" })}
>
  <div class="row">
    <h3 class={["grow", { toned: result.isError }]} data-tone="bad">
      {result.isError ? "The tool reported an error" : "Result"}
    </h3>
    <CopyButton bare text={json} label="Copy the result" />
  </div>
  {#if json.length > LONGEST}<p class="muted">Only the start is shown. Copy it to get all of it.</p>{/if}
  {#if text}<Code label="Text" text={text.slice(0, LONGEST)} />{/if}
  <Disclosure label="As JSON" open={!text}>
    <Code label="JSON" text={pretty(json.slice(0, LONGEST))} />
  </Disclosure>
</section>

<style>
  section {
    position: relative;
    gap: 6px;
  }
</style>
