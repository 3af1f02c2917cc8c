// Keeps a walk in the browser until the server has it, so that it outlives a lost connection, a reload or a closed tab.

const walkStore = (() => {
  const STORE = "parts";

  // Leaving the page would abort a transaction that is not yet complete.
  const done = (request) => new Promise((found, failed) => {
    const succeed = () => found(request.result), fail = () => failed(request.error);
    if (request.source) Object.assign(request.transaction, { oncomplete: succeed, onabort: fail });
    else Object.assign(request, { onsuccess: succeed, onerror: fail });
  });

  async function parts(mode) {
    const opening = indexedDB.open("footwork-walks");
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
    return (await done(opening)).transaction(STORE, mode).objectStore(STORE);
  }

  // Each worker's page has its own walks, also on a shared phone. A key is the page, the walk's start and the part's number.
  const keysOf = (...prefix) => IDBKeyRange.bound([location.pathname, ...prefix], [location.pathname, ...prefix, []]);

  return {
    add: async (startMs, number, part) => done((await parts("readwrite")).put(part, [location.pathname, startMs, number])),
    remove: async (startMs) => done((await parts("readwrite")).delete(keysOf(startMs))),
    async oldest() {
      const key = await done((await parts("readonly")).getKey(keysOf()));
      return key && { startMs: key[1], parts: await done((await parts("readonly")).getAll(keysOf(key[1]))) };
    },
  };
})();
