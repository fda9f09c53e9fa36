import { useState } from "react";
import { graphql } from "react-relay";
import type { ComposerMutation } from "../__generated__/ComposerMutation.graphql";
import { useAction } from "../api/useAction";
import { Avatar } from "../ui/Avatar";
import { useViewer } from "../users/viewer";
import { BlogForm } from "./BlogForm";

const mutation = graphql`
  mutation ComposerMutation($content: String!, $key: String!, $connections: [ID!]!) @raw_response_type {
    publishBlog(input: { content: $content }, idempotencyKey: $key) {
      edge @prependEdge(connections: $connections) {
        cursor
        node {
          idempotencyKey
          ...BlogCard_blog
        }
      }
    }
  }
`;

const OPTIMISTIC = "optimistic:";

export const isOptimistic = (blog: { id: string }) => blog.id.startsWith(OPTIMISTIC);

/** Each text gets its own key, so that sending it again after a lost reply publishes it once. */
const draftOf = (content: string) => ({ content, key: crypto.getRandomValues(new Uint32Array(4)).join("-") });

export function Composer({ connectionId }: { connectionId: string }) {
  const viewer = useViewer();
  const [draft, setDraft] = useState(() => draftOf(""));
  const [commit] = useAction<ComposerMutation>(mutation);

  function publish() {
    const node = {
      id: OPTIMISTIC + draft.key,
      idempotencyKey: draft.key,
      author: viewer,
      title: null,
      content: draft.content,
      imageUrls: [],
      publishedAt: new Date().toISOString(),
      editedAt: null,
      likeCount: 0,
      viewerHasLiked: false,
    };
    commit({
      variables: { ...draft, connections: [connectionId] },
      optimisticResponse: { publishBlog: { edge: { cursor: "", node } } },
      // Give the text back, along with anything typed since.
      onError: () => setDraft(({ content }) => (content ? draftOf(`${draft.content}\n\n${content}`) : draft)),
    });
    setDraft(draftOf(""));
  }

  return (
    <div className="row">
      <Avatar user={viewer} />
      <BlogForm
        label="What is new?"
        action="Publish"
        value={draft.content}
        onChange={(content) => setDraft(draftOf(content))}
        onSubmit={publish}
      />
    </div>
  );
}
