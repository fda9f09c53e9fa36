import { Pencil } from "lucide-react";
import { useRef, useState } from "react";
import { graphql, useFragment } from "react-relay";
import { Link } from "wouter";
import type { BlogCard_blog$key } from "../__generated__/BlogCard_blog.graphql";
import { Avatar } from "../ui/Avatar";
import { ago } from "../ui/format";
import { profilePath, useViewer } from "../users/viewer";
import { BlogEditor } from "./BlogEditor";
import { isOptimistic } from "./Composer";
import { DeleteButton } from "./DeleteButton";
import { LikeButton } from "./LikeButton";

const fragment = graphql`
  fragment BlogCard_blog on Blog {
    id
    title
    content
    imageUrls
    publishedAt
    editedAt
    author {
      id
      handle
      name
      avatarUrl
    }
    ...LikeButton_blog
  }
`;

export function BlogCard(props: { blog: BlogCard_blog$key }) {
  const blog = useFragment(fragment, props.blog);
  const viewer = useViewer();
  const [isEditing, setEditing] = useState(false);
  const editButton = useRef<HTMLButtonElement>(null);

  function closeEditor() {
    setEditing(false);
    editButton.current?.focus();
  }

  // A deleted blog may be drawn once more before its list drops it.
  if (!blog) return null;
  return (
    <article className="row" aria-busy={isOptimistic(blog)}>
      <Avatar user={blog.author} />
      <div>
        <header className="byline">
          <Link href={profilePath(blog.author)}>{blog.author.name || blog.author.handle}</Link>
          <span>@{blog.author.handle}</span>
          <time dateTime={blog.publishedAt} title={new Date(blog.publishedAt).toLocaleString()}>
            {ago(blog.publishedAt)}
          </time>
          {blog.editedAt && <span>edited</span>}
        </header>
        {blog.title && <h3 dir="auto">{blog.title}</h3>}
        {isEditing ? (
          <BlogEditor blog={blog} onClose={closeEditor} />
        ) : (
          <p className="text" dir="auto">
            {blog.content}
          </p>
        )}
        <div className="images">
          {blog.imageUrls.map((url, index) => (
            <a key={index} href={url} target="_blank">
              <img src={url} alt={`Image ${index + 1}`} loading="lazy" />
            </a>
          ))}
        </div>
        <footer inert={isOptimistic(blog)}>
          <LikeButton blog={blog} />
          {blog.author.id === viewer.id && (
            <>
              <button ref={editButton} className="quiet" onClick={() => setEditing(true)}>
                <Pencil /> Edit
              </button>
              <DeleteButton id={blog.id} />
            </>
          )}
        </footer>
      </div>
    </article>
  );
}
