import { ApolloClient, ApolloLink, gql, HttpLink, InMemoryCache, type TypedDocumentNode } from "@apollo/client";
import { GraphQLWsLink } from "@apollo/client/link/subscriptions";
import { relayStylePagination } from "@apollo/client/utilities";
import { createSocket, credentials, type Session } from "../app/api/socket";
import { type EventData, FEED, FEED_UPDATED, type FeedData, type FeedView } from "./feed";

const query: TypedDocumentNode<FeedData, { after?: string }> = gql(FEED);
const subscription: TypedDocumentNode<EventData, { since: string }> = gql(FEED_UPDATED);

export function createClient(session: Session) {
  return new ApolloClient({
    link: ApolloLink.split(
      (operation) => operation.operationType === "subscription",
      new GraphQLWsLink(createSocket(session)),
      new HttpLink({ uri: session.url, headers: credentials(session) }),
    ),
    cache: new InMemoryCache({
      typePolicies: { Query: { fields: { feed: relayStylePagination(["includeOwn"]) } } },
    }),
  });
}

export async function watchFeed(client: ApolloClient, view: FeedView) {
  const first = await client.query({ query, fetchPolicy: "network-only" });
  let { pageInfo } = first.data!.feed;

  const feed = client.watchQuery({ query });
  const watching = feed.subscribe((result) => {
    if (result.error) view.fail(result.error);
    if (result.dataState !== "complete") return;
    pageInfo = result.data.feed.pageInfo;
    view.render(result.data.feed.edges.map((edge) => edge.node));
  });

  feed.subscribeToMore({
    document: subscription,
    variables: { since: pageInfo.startCursor },
    onError: view.fail,
    updateQuery(_, { complete, previousData, subscriptionData }) {
      const { kind, edge, removedId } = subscriptionData.data.feedUpdated;
      if (!complete || kind === "EDITED") return; // The cache applies an edit by itself.
      if (kind !== "ADDED" && kind !== "REMOVED") return void feed.refetch().catch(view.fail);

      // A refetch may have brought the added blog already.
      const others = previousData.feed.edges.filter(({ node }) => node.id !== (edge?.node.id ?? removedId));
      return { feed: { ...previousData.feed, edges: edge ? [edge, ...others] : others } };
    },
  });

  return {
    loadMore: () => void feed.fetchMore({ variables: { after: pageInfo.endCursor } }).catch(view.fail),
    stop: () => watching.unsubscribe(),
  };
}
