/** Ends a subscription. */
export type Unsubscribe = () => void;

/** Calls listeners by name. One that throws is reported, and does not keep the others from being called. */
export class Emitter<Args extends { [Name in keyof Args]: unknown[] }> {
  readonly #listeners = new Map<keyof Args, readonly ((...args: never) => void)[]>();

  constructor(private readonly report: (thrown: unknown) => void) {}

  on<Name extends keyof Args>(name: Name, listener: (...args: Args[Name]) => void): Unsubscribe {
    const own = (...args: Args[Name]) => listener(...args); // so that one function can subscribe twice
    this.#listeners.set(name, [...(this.#listeners.get(name) ?? []), own]);
    return () => void this.#listeners.set(name, this.#listeners.get(name)!.filter((other) => other !== own));
  }

  has(name: keyof Args): boolean {
    return Boolean(this.#listeners.get(name)?.length);
  }

  emit<Name extends keyof Args>(name: Name, ...args: Args[Name]): void {
    for (const listener of this.#listeners.get(name) ?? []) {
      try {
        (listener as (...args: Args[Name]) => void)(...args);
      } catch (thrown) {
        this.report(thrown);
      }
    }
  }
}
