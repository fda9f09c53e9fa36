export const FEED = /* GraphQL */ `
  query Feed($after: String) {
    feed(first: 20, after: $after) {
      edges {
        cursor
        node {
          id
          content
        }
      }
      pageInfo {
        startCursor
        endCursor
        hasNextPage
      }
    }
  }
`;

export const FEED_UPDATED = /* GraphQL */ `
  subscription FeedUpdated($since: String) {
    feedUpdated(since: $since) {
      kind
      headCursor
      removedId
      edge {
        cursor
        node {
          id
          content
        }
      }
      blog {
        id
        content
      }
    }
  }
`;

export type Blog = { id: string; content: string };
export type Edge = { __typename: "FeedEdge"; cursor: string; node: Blog };
export type PageInfo = { startCursor: string; endCursor: string; hasNextPage: boolean };
export type FeedData = { feed: { edges: Edge[]; pageInfo: PageInfo } };
export type EventData = { feedUpdated: { kind: string; removedId: string | null; edge: Edge | null } };

export interface FeedView {
  render(blogs: Blog[]): void;
  fail(error: Error): void;
}
