import { uninstall } from "$lib/api/runtimes";
import { setLeaving, startAtLogin } from "$lib/api/shell";
import type { Uninstall, Uninstalled } from "$lib/api/types";

/** From the request on the window shows nothing else: with the vault gone, it would make a new one. */
class Leaving {
  hasBegun = $state(false);
  result = $state.raw<Uninstalled>();

  async begin(choices: Uninstall) {
    await setLeaving((this.hasBegun = true));
    try {
      this.result = await uninstall(choices);
      // On Windows it is a registry value, which the broker does not remove.
      if (await startAtLogin()) await startAtLogin(false);
    } finally {
      if (!this.result) await setLeaving((this.hasBegun = false));
    }
  }
}

export const leaving = new Leaving();
