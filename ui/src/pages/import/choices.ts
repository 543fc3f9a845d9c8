import { choosePath } from "$lib/api/shell";
import type { ImportChoice, Offer } from "$lib/api/types";
import { router } from "$lib/state/route.svelte";

/** What the owner has made of one offer. */
export interface Draft {
  isTaken: boolean;
  name: string;
  /** By header. */
  values: Record<string, string>;
}

export const draftOf = ({ name }: Offer): Draft => ({ isTaken: true, name, values: {} });

export function choiceOf(offer: Offer, { name, values }: Draft): ImportChoice {
  return {
    key: offer.key,
    name: name === offer.name ? null : name,
    values: Object.entries(values).flatMap(([name, value]) => (value.trim() ? { name, value } : [])),
  };
}

export async function importFromFile() {
  const file = await choosePath("Import a file");
  if (file) router.go({ page: "import", file });
}
