import { describe, expect, onTestFinished, test, vi } from "vitest";
import type { Session } from "../app/api/socket";
import * as apollo from "../examples/apollo";
import type { FeedView } from "../examples/feed";
import * as urql from "../examples/urql";
import { Server } from "./support/server";
import { User } from "./support/user";

const server = Server.forThisFile();

const examples = [
  { name: "Apollo", watch: (session: Session, view: FeedView) => apollo.watchFeed(apollo.createClient(session), view) },
  { name: "urql", watch: (session: Session, view: FeedView) => urql.watchFeed(urql.createClient(session), view) },
];

describe.each(examples)("$name", ({ watch }) => {
  async function open(reader: User) {
    let texts: string[] = [];
    const onSignedOut = vi.fn();
    const fail = vi.fn();
    const feed = await watch(
      { url: server.url, token: reader.token, onSignedOut },
      { render: (blogs) => (texts = blogs.map((blog) => blog.content)), fail },
    );
    onTestFinished(feed.stop);
    return { ...feed, onSignedOut, fail, shows: (expected: string[]) => expect.poll(() => texts).toEqual(expected) };
  }

  test("pages, and follows each kind of event", async () => {
    const { reader, author } = await User.pair(server);
    const oldest = await author.publish("oldest");
    const texts = await author.publishMany(45);
    const feed = await open(reader);
    await feed.shows(texts.slice(0, 20));
    feed.loadMore();
    await feed.shows(texts.slice(0, 40));

    const id = await author.publish("new");
    await feed.shows(["new", ...texts.slice(0, 40)]);
    feed.loadMore();
    await feed.shows(["new", ...texts, "oldest"]);
    await author.edit(id, "edited");
    await author.delete(oldest);
    await feed.shows(["edited", ...texts]);

    const other = await User.signUp(server);
    await other.publish("from before the follow");
    await reader.follow(other);
    await feed.shows(["from before the follow", "edited", ...texts.slice(0, 18)]);
    expect(feed.fail).not.toHaveBeenCalled();
  });

  test("resumes from its last event after a restart, until sign-out", async () => {
    const { reader, author } = await User.pair(server);
    const feed = await open(reader);
    const id = await author.publish("seen");
    await feed.shows(["seen"]);

    // Edits are not replayed, so this one would show only if its blog were sent again.
    await server.whileAway(() => Promise.all([author.edit(id, "sent twice"), author.publish("missed")]));
    await feed.shows(["missed", "seen"]);

    await reader.signOut();
    await expect.poll(() => feed.onSignedOut).toHaveBeenCalled();
  });
});
