import { randomBytes } from "node:crypto";

/** Long enough not to occur by chance. */
const PIECE = 16;

export const marker = (kind: string) => `${kind}-${randomBytes(16).toString("hex")}`;

/** Each secret of which `text` holds a piece, with its surroundings. A quotation that is cut short leaks too. */
export function leaks(text: string, secrets: string[]): string[] {
  return secrets.flatMap((secret) => {
    for (let from = 0; from === 0 || from + PIECE <= secret.length; from++) {
      const at = text.indexOf(secret.slice(from, from + PIECE));
      if (at >= 0) return `${secret} in: ${text.slice(Math.max(0, at - 160), at + 60).replaceAll("\n", " ")}`;
    }
    return [];
  });
}
