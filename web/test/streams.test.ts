import * as sse from "graphql-sse";
import * as ws from "graphql-ws";
import { describe, expect, onTestFinished, test } from "vitest";
import { Server } from "./support/server";
import { User } from "./support/user";

const server = Server.forThisFile();

const query = `subscription ($since: String) {
  feedUpdated(since: $since) { kind headCursor removedId blog { content } }
}`;

type Event = { kind: string; headCursor: string };

// Each retries as it does by default, only without the pauses.
const noPause = async () => {};
const transports = [
  {
    name: "graphql-ws",
    connect: (user: User) =>
      ws.createClient({ url: server.url.replace("http", "ws"), connectionParams: user.headers, retryWait: noPause }),
    refusal: { code: 4403, reason: expect.stringContaining("UNAUTHENTICATED") },
  },
  {
    name: "graphql-sse",
    connect: (user: User) => sse.createClient({ url: server.url, headers: user.headers, retry: noPause }),
    refusal: { message: expect.stringContaining("401") },
  },
];

describe.each(transports)("$name", ({ connect, refusal }) => {
  function subscribe(user: User, since: string) {
    const client = connect(user);
    onTestFinished(() => client.dispose());
    const results = client.iterate<{ feedUpdated: Event }>({ query, variables: { since } });
    return {
      next: async (): Promise<Event> => (await results.next()).value.data.feedUpdated,
      stop: () => results.return?.(),
    };
  }

  test("delivers each kind of event", async () => {
    const { reader, author } = await User.pair(server);
    const events = subscribe(reader, await reader.topCursor());

    const id = await author.publish("first");
    expect(await events.next()).toMatchObject({ kind: "ADDED", blog: { content: "first" } });
    await author.edit(id, "second");
    expect(await events.next()).toMatchObject({ kind: "EDITED", blog: { content: "second" } });
    await author.delete(id);
    expect(await events.next()).toMatchObject({ kind: "REMOVED", removedId: id });
    await reader.follow(await User.signUp(server));
    expect(await events.next()).toMatchObject({ kind: "RESET" });
  });

  test("resumes after since, oldest first", async () => {
    const { reader, author } = await User.pair(server);
    const before = subscribe(reader, await reader.topCursor());
    await author.publish("seen");
    const { headCursor } = await before.next();
    await before.stop();

    await author.publish("missed 1");
    await author.publish("missed 2");
    const after = subscribe(reader, headCursor);
    expect(await after.next()).toMatchObject({ blog: { content: "missed 1" } });
    expect(await after.next()).toMatchObject({ blog: { content: "missed 2" } });
    await author.publish("live");
    expect(await after.next()).toMatchObject({ blog: { content: "live" } });
  });

  test("ends at sign-out", async () => {
    const { reader, author } = await User.pair(server);
    const events = subscribe(reader, await reader.topCursor());
    await author.publish("proves that the stream is open");
    await events.next();

    await reader.signOut();
    await expect(events.next()).rejects.toMatchObject(refusal);
  });
});
