import { graphql } from "react-relay";
import { Link } from "wouter";
import type { ProfileBlogsQuery } from "../__generated__/ProfileBlogsQuery.graphql";
import { BlogList } from "../blogs/BlogList";
import { useFreshQuery } from "../ui/Boundary";
import { Notice } from "../ui/Notice";

const query = graphql`
  query ProfileBlogsQuery($id: ID!, $page: Int!) {
    user(id: $id) @required(action: THROW) {
      blogPage(page: $page, size: 10) {
        pageCount
        nodes {
          id
          ...BlogCard_blog
        }
      }
    }
  }
`;

export function ProfileBlogs({ id, page }: { id: string; page: number }) {
  const { nodes, pageCount } = useFreshQuery<ProfileBlogsQuery>(query, { id, page }).user.blogPage;
  const blogs = nodes.filter(Boolean); // A deleted blog leaves a null.
  return (
    <>
      {blogs.length > 0 ? <BlogList blogs={blogs} /> : <Notice title="No blogs here" />}
      {Math.max(page, pageCount) > 1 && (
        <nav className="pages" aria-label="Pages">
          {pagesAround(page, pageCount).map((number) => (
            <Link
              key={number}
              href={`?page=${number}`}
              aria-label={`Page ${number}`}
              aria-current={number === page ? "page" : undefined}
            >
              {number}
            </Link>
          ))}
        </nav>
      )}
    </>
  );
}

/** The first page, the last, and those near the present one. */
function pagesAround(page: number, pageCount: number): number[] {
  const pages = new Set([1, page - 2, page - 1, page, page + 1, page + 2, pageCount]);
  return [...pages].filter((number) => number >= 1 && number <= pageCount);
}
