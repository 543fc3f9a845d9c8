<!-- A letter on a colour of the name's own. A server's real icon would have to be fetched. -->
<script lang="ts">
  let { name, size = 34 }: { name: string; size?: number } = $props();

  const letters = $derived([...name.toLowerCase()]);
  const hue = $derived(letters.reduce((sum, letter) => (sum * 31 + (letter.codePointAt(0) ?? 0)) % 360, 7));
</script>

<span aria-hidden="true" style:--hue={hue} style:--size="{size}px">{letters[0]?.toUpperCase()}</span>

<style>
  span {
    display: grid;
    flex: none;
    place-items: center;
    width: var(--size);
    height: var(--size);
    border-radius: 27%;
    background: light-dark(oklch(93% 0.045 var(--hue)), oklch(33% 0.06 var(--hue)));
    color: light-dark(oklch(40% 0.11 var(--hue)), oklch(88% 0.08 var(--hue)));
    font-size: calc(var(--size) * 0.45);
    font-weight: 600;
    line-height: 1;
  }
</style>
