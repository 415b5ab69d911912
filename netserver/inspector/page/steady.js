// Keeps the entries of a list in their places while the pointer is over it.

/** However long the pointer rests, a list grows no longer than this. */
const maxKeys = 500;

/** @template Key */
export class SteadyOrder {
  /** @type {Key[]} */
  keys = [];
  #subject = "";

  /** @param {string} id of the list's element */
  constructor(id) {
    this.id = id;
  }

  /** @param {string} subject what the list is of: a list of something else starts afresh */
  holds(subject) {
    return subject === this.#subject && document.querySelector(`#${this.id}:hover`) !== null;
  }

  /**
   * Returns the keys to show. While the order is held, those that have gone stay, and new ones come last.
   * @param {Key[]} wanted
   * @param {string} subject
   */
  arrange(wanted, subject) {
    this.keys = this.holds(subject) ? [...new Set([...this.keys, ...wanted])].slice(0, maxKeys) : wanted;
    this.#subject = subject;
    return this.keys;
  }
}
