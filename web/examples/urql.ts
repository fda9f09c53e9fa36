import { Client, fetchExchange, subscriptionExchange } from "@urql/core";
import { type Cache, cacheExchange } from "@urql/exchange-graphcache";
import { relayPagination } from "@urql/exchange-graphcache/extras";
import { createSocket, credentials, type Session } from "../app/api/socket";
import { type EventData, FEED, FEED_UPDATED, type FeedData, type FeedView } from "./feed";

export function createClient(session: Session) {
  const socket = createSocket(session);
  return new Client({
    url: session.url,
    fetchOptions: { headers: credentials(session) },
    exchanges: [
      cacheExchange({
        keys: { FeedEvent: () => null, FeedEdge: (edge) => edge.cursor as string },
        resolvers: { Query: { feed: relayPagination() } },
        updates: { Subscription: { feedUpdated: (data, _, cache) => applyEvent(data as EventData, cache) } },
      }),
      fetchExchange,
      subscriptionExchange({
        forwardSubscription: (request) => ({
          subscribe: (sink) => ({ unsubscribe: socket.subscribe({ ...request, query: request.query! }, sink) }),
        }),
      }),
    ],
  });
}

/** Graphcache keeps each page apart, and applies an edit by itself. */
function applyEvent({ feedUpdated: { kind, edge, removedId } }: EventData, cache: Cache) {
  const blog = cache.keyOfEntity({ __typename: "Blog", id: edge?.node.id ?? removedId });
  for (const field of cache.inspectFields("Query").filter(({ fieldName }) => fieldName === "feed")) {
    if (kind === "ADDED" || kind === "REMOVED") {
      const page = cache.resolve("Query", field.fieldKey) as string;
      const others = (cache.resolve(page, "edges") as string[]).filter((key) => cache.resolve(key, "node") !== blog);
      cache.link(page, "edges", edge && !field.arguments?.after ? [cache.keyOfEntity(edge), ...others] : others);
    } else if (kind !== "EDITED") {
      cache.invalidate("Query", field.fieldKey); // Whoever watches the first page fetches it again.
    }
  }
}

export async function watchFeed(client: Client, view: FeedView) {
  const first = await client.query<FeedData>(FEED, {}, { requestPolicy: "network-only" });
  if (!first.data) throw first.error;
  let { pageInfo } = first.data.feed;

  // Through relayPagination, the first page's query shows every page in the cache.
  const watching = client.query<FeedData>(FEED, {}).subscribe(({ data, error }) => {
    if (error) view.fail(error);
    if (!data) return;
    pageInfo = data.feed.pageInfo;
    view.render(data.feed.edges.map((edge) => edge.node));
  });

  const events = client.subscription(FEED_UPDATED, { since: pageInfo.startCursor }).subscribe(({ error }) => {
    if (error) view.fail(error);
  });

  return {
    async loadMore() {
      const { error } = await client.query(FEED, { after: pageInfo.endCursor });
      if (error) view.fail(error);
    },
    stop() {
      watching.unsubscribe();
      events.unsubscribe();
    },
  };
}
