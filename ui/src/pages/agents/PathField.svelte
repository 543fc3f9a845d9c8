<script lang="ts">
  import { choosePath } from "$lib/api/shell";
  import Button from "$lib/components/Button.svelte";
  import TextField from "$lib/components/TextField.svelte";

  interface Props {
    label: string;
    value: string;
    placeholder: string;
    folder?: boolean;
  }

  let { label, value = $bindable(), placeholder, folder }: Props = $props();

  const choose = async () => (value = (await choosePath(label, folder)) ?? value);
</script>

<div class="row bottom">
  <div class="grow"><TextField {label} {placeholder} bind:value /></div>
  <Button aria-label="{label}: choose" onclick={choose}>Choose…</Button>
</div>
