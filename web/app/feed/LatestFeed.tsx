import { graphql, usePaginationFragment } from "react-relay";
import type { LatestFeed_query$key } from "../__generated__/LatestFeed_query.graphql";
import type { LatestFeedQuery } from "../__generated__/LatestFeedQuery.graphql";
import { blogsOf, BlogList } from "../blogs/BlogList";
import { Composer } from "../blogs/Composer";
import { useBoundary, useFreshQuery } from "../ui/Boundary";
import { EmptyFeed, FeedEnd } from "./FeedEnd";
import { NewBlogsPill } from "./NewBlogsPill";

const query = graphql`
  query LatestFeedQuery {
    ...LatestFeed_query
  }
`;

const fragment = graphql`
  fragment LatestFeed_query on Query
  @argumentDefinitions(first: { type: "Int", defaultValue: 20 }, after: { type: "String" })
  @refetchable(queryName: "LatestFeedPageQuery") {
    feed(first: $first, after: $after, includeOwn: true) @connection(key: "LatestFeed_feed") @required(action: THROW) {
      __id
      pageInfo {
        startCursor
      }
      edges {
        node {
          id
          idempotencyKey
          ...BlogCard_blog
        }
      }
    }
  }
`;

export function LatestFeed() {
  const root: LatestFeed_query$key = useFreshQuery<LatestFeedQuery>(query, {});
  const { data, ...paging } = usePaginationFragment(fragment, root);
  const { fetchKey } = useBoundary();
  const blogs = blogsOf(data.feed);
  return (
    <>
      <Composer connectionId={data.feed.__id} />
      {/* Each load of the feed starts a new count and a new subscription. */}
      <NewBlogsPill key={fetchKey} since={data.feed.pageInfo.startCursor} shown={blogs} />
      <BlogList blogs={blogs} />
      {blogs.length > 0 || paging.hasNext ? <FeedEnd {...paging} /> : <EmptyFeed />}
    </>
  );
}
