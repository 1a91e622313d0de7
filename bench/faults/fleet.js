import { launch } from "../support/helpers.js";

/** Processes of one command, each replaced as soon as it is killed or dies. */
export class Fleet {
  #members = new Map();
  #started = 0;
  #stopped = false;

  /** A member is ready once it prints `ready`, whose first group is its address, if it has one. */
  static async start({ size, args, env, ready }) {
    const fleet = Object.assign(new Fleet(), { size, args, env, ready });
    await Promise.all(Array.from({ length: size }, () => fleet.#add()));
    return fleet;
  }

  #ready = () => [...this.#members.values()].filter(({ ready }) => ready);

  anyReady(random) {
    const members = this.#ready();
    return members[Math.floor(random() * members.length)];
  }

  /** Kills only a whole fleet's member, so that work also gets done. */
  kill(name) {
    const member = this.#members.get(name);
    if (!member || this.#ready().length < this.size) return false;
    member.ready = false;
    return member.child.kill("SIGKILL");
  }

  async stop() {
    this.#stopped = true;
    await Promise.all([...this.#members.values()].map((member) => member.kill()));
  }

  async #add() {
    const name = `member-${++this.#started}`;
    const member = launch(process.execPath, this.args, { env: { ...this.env, MEMBER_NAME: name } });
    this.#members.set(name, Object.assign(member, { name }));
    void member.done.then(() => this.#members.delete(name) && !this.#stopped && this.#add());
    const said = await member.said(this.ready).catch(() => undefined);
    Object.assign(member, { ready: Boolean(said), url: said?.[1] });
  }
}
