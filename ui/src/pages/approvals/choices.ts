import type { Approval, Choice } from "$lib/api/types";
import { listed } from "$lib/format";
import type { Leaf } from "$lib/json";

export const CHOICE: Record<Choice, string> = {
  once: "Once",
  run: "For this run",
  hour: "For an hour",
  always: "Always",
  values: "Always for these values",
};

/** Spells out the rule that a choice will make. */
export function ruleMadeBy({ agent, subject, connection }: Approval, choice: Choice, pinned: Leaf[]): string {
  const what = typeof subject === "string" ? `use ${subject}` : `call ${subject.tool}`;
  const rule = `New rule: ${agent} may ${what} on ${connection}`;
  if (choice === "run") return `${rule} with any arguments, until this run ends.`;
  if (choice === "hour") return `${rule} with any arguments, for an hour.`;
  if (choice !== "values") return `${rule} with any arguments, from now on.`;
  if (pinned.length === 0) return "Tick the values above that must stay the same.";
  const tests = pinned.map(
    ({ path, text, isString }) => `${path.join(".")} is ${isString ? `"${text}"` : text}`,
  );
  return `${rule} whenever ${listed(tests)}.`;
}
