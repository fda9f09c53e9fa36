import { useState } from "react";
import { graphql } from "react-relay";
import type { BlogEditorMutation } from "../__generated__/BlogEditorMutation.graphql";
import { useAction } from "../api/useAction";
import { BlogForm } from "./BlogForm";

export function BlogEditor({ blog, onClose }: { blog: { id: string; content: string }; onClose(): void }) {
  const [content, setContent] = useState(blog.content);
  const [commit] = useAction<BlogEditorMutation>(graphql`
    mutation BlogEditorMutation($id: ID!, $content: String!) {
      editBlog(id: $id, input: { content: $content }) {
        blog {
          content
          editedAt
        }
      }
    }
  `);
  return (
    <BlogForm
      label="Edit your blog"
      action="Save"
      value={content}
      onChange={setContent}
      onSubmit={() => commit({ variables: { id: blog.id, content }, onCompleted: onClose })}
      onCancel={onClose}
    />
  );
}
