import { launch } from "../support/helpers.js";

const SIZE = 3;

/** Worker processes, each replaced as soon as it is killed or dies. */
export class Fleet {
  #workers = new Map();
  #started = 0;
  #stopped = false;

  static async start(cli, taskFiles, env) {
    const fleet = Object.assign(new Fleet(), { cli, taskFiles, env });
    await Promise.all(Array.from({ length: SIZE }, () => fleet.#add()));
    return fleet;
  }

  #ready = () => [...this.#workers].filter(([, { ready }]) => ready).map(([name]) => name);

  anyReady(random) {
    const names = this.#ready();
    return names[Math.floor(random() * names.length)];
  }

  /** Kills only a whole fleet's member, so that work also gets done. */
  kill(name) {
    const worker = this.#workers.get(name);
    if (!worker || this.#ready().length < SIZE) return false;
    worker.ready = false;
    return worker.child.kill("SIGKILL");
  }

  async stop() {
    this.#stopped = true;
    await Promise.all([...this.#workers.values()].map((worker) => worker.kill()));
  }

  async #add() {
    const name = `worker-${++this.#started}`;
    const worker = launch(
      process.execPath,
      [this.cli, "worker", ...this.taskFiles, "--metrics=off"],
      { env: { ...this.env, WORKER_NAME: name } },
    );
    this.#workers.set(name, worker);
    void worker.done.then(() => this.#workers.delete(name) && !this.#stopped && this.#add());
    worker.ready = await worker.said(/Serving/).catch(() => false);
  }
}
