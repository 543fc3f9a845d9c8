<script lang="ts">
  import TextField from "$lib/components/TextField.svelte";

  let { value = $bindable() }: { value: string } = $props();
  let again = $state("");
</script>

<TextField label="New passphrase" type="password" required bind:value />
<TextField
  label="The same again"
  type="password"
  bind:value={again}
  {@attach (input: HTMLInputElement) =>
    input.setCustomValidity(again === value ? "" : "The two passphrases differ.")}
/>
