import { graphql, usePaginationFragment } from "react-relay";
import type { TopFeed_query$key } from "../__generated__/TopFeed_query.graphql";
import type { TopFeedQuery } from "../__generated__/TopFeedQuery.graphql";
import { blogsOf, BlogList } from "../blogs/BlogList";
import { useFreshQuery } from "../ui/Boundary";
import { EmptyFeed, FeedEnd } from "./FeedEnd";

const query = graphql`
  query TopFeedQuery {
    ...TopFeed_query
  }
`;

const fragment = graphql`
  fragment TopFeed_query on Query
  @argumentDefinitions(first: { type: "Int", defaultValue: 20 }, after: { type: "String" })
  @refetchable(queryName: "TopFeedPageQuery") {
    rankedFeed(first: $first, after: $after) @connection(key: "TopFeed_rankedFeed") @required(action: THROW) {
      edges {
        node {
          id
          ...BlogCard_blog
        }
      }
    }
  }
`;

export function TopFeed() {
  const root: TopFeed_query$key = useFreshQuery<TopFeedQuery>(query, {});
  const { data, ...paging } = usePaginationFragment(fragment, root);
  const blogs = blogsOf(data.rankedFeed);
  return (
    <>
      <BlogList blogs={blogs} />
      {blogs.length > 0 ? <FeedEnd {...paging} /> : <EmptyFeed />}
    </>
  );
}
