import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { afterAll, beforeAll } from "vitest";

const binary = process.env.TRIBUTARY_BINARY ?? join(import.meta.dirname, "../../../tributary");
const ANY_PORT = "127.0.0.1:0";

/** Small, so that a short scroll passes the inbox's end. */
export const INBOX_SIZE = 25;

/** The real binary's `dev` command. */
export class Server {
  origin = "";
  #dir = "";
  #child?: ChildProcess;

  /** Runs a server for the tests of one file. */
  static forThisFile(): Server {
    const server = new Server();
    beforeAll(async () => {
      server.#dir = await mkdtemp(join(tmpdir(), "tributary-web-"));
      await server.#start(ANY_PORT);
    });
    afterAll(async () => {
      await server.#stop();
      await rm(server.#dir, { recursive: true });
    });
    return server;
  }

  get url() {
    return `${this.origin}/graphql`;
  }

  /** Restarts on another port for `work`, so that no connected client can hear of it, and then returns. */
  async whileAway(work: () => Promise<unknown>) {
    const home = new URL(this.origin).host;
    await this.#stop();
    await this.#start(ANY_PORT);
    await work();
    await this.#stop();
    await this.#start(home);
  }

  async #start(addr: string) {
    const flags = [`--dir=${this.#dir}`, `--addr=${addr}`, `--inbox-size=${INBOX_SIZE}`];
    const child = spawn(binary, ["dev", ...flags, "--no-chatter", "--no-rate-limit", "--log-level=warn"], {
      stdio: ["ignore", "pipe", "inherit"],
    });
    await once(child, "spawn");
    this.#child = child;
    for await (const line of createInterface(child.stdout)) {
      const origin = line.match(/(http:\S+)\/graphql/)?.[1];
      if (origin) return void (this.origin = origin);
    }
    throw new Error("tributary dev ended before it was ready");
  }

  async #stop() {
    if (this.#child?.kill()) await once(this.#child, "exit");
  }
}
