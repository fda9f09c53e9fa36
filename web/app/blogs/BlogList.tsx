import type { BlogCard_blog$key } from "../__generated__/BlogCard_blog.graphql";
import { BlogCard } from "./BlogCard";

export interface BlogIdentity {
  id: string;
  idempotencyKey?: string | null;
}

/** Is the same for an optimistic blog and the real one, whose ids differ. */
export const keyOf = (blog: BlogIdentity) => blog.idempotencyKey ?? blog.id;

/** A connection's blogs, less the nulls that @deleteRecord leaves behind. */
export function blogsOf<Blog>(connection: { edges: readonly { node: Blog | null }[] }): Blog[] {
  return connection.edges.flatMap(({ node }) => node ?? []);
}

export function BlogList({ blogs }: { blogs: readonly (BlogIdentity & BlogCard_blog$key)[] }) {
  return blogs.map((blog) => <BlogCard key={keyOf(blog)} blog={blog} />);
}
