import { failure } from "../api/errors";

/** Lets any request wait for the owner to give the passphrase. `PassphraseDialog` is its other half. */
class PassphrasePrompt {
  #waiting = $state.raw<PromiseWithResolvers<undefined>>();

  get isOpen() {
    return this.#waiting !== undefined;
  }

  ask() {
    this.#waiting ??= Promise.withResolvers();
    return this.#waiting.promise;
  }

  close(wasGiven: boolean) {
    if (wasGiven) this.#waiting?.resolve(undefined);
    else this.#waiting?.reject(failure("cancelled", "No passphrase was given.", "Nothing was changed."));
    this.#waiting = undefined;
  }
}

export const passphrasePrompt = new PassphrasePrompt();
