import { Heart } from "lucide-react";
import { graphql, useFragment } from "react-relay";
import type { LikeButton_blog$key } from "../__generated__/LikeButton_blog.graphql";
import type { LikeButtonMutation } from "../__generated__/LikeButtonMutation.graphql";
import { useAction } from "../api/useAction";

const fragment = graphql`
  fragment LikeButton_blog on Blog {
    id
    likeCount
    viewerHasLiked
  }
`;

const mutation = graphql`
  mutation LikeButtonMutation($id: ID!, $like: Boolean!) @raw_response_type {
    likeBlog(id: $id) @include(if: $like) {
      blog {
        ...LikeButton_blog
      }
    }
    unlikeBlog(id: $id) @skip(if: $like) {
      blog {
        ...LikeButton_blog
      }
    }
  }
`;

export function LikeButton(props: { blog: LikeButton_blog$key }) {
  const blog = useFragment(fragment, props.blog);
  const [commit, isInFlight] = useAction<LikeButtonMutation>(mutation);

  function toggle() {
    if (isInFlight) return; // Two requests could overtake each other.
    const like = !blog.viewerHasLiked;
    const payload = { blog: { id: blog.id, viewerHasLiked: like, likeCount: blog.likeCount + (like ? 1 : -1) } };
    commit({
      variables: { id: blog.id, like },
      optimisticResponse: like ? { likeBlog: payload } : { unlikeBlog: payload },
    });
  }

  return (
    <button className="quiet like" aria-pressed={blog.viewerHasLiked} onClick={toggle}>
      <Heart /> <span className="visually-hidden">Like</span> {blog.likeCount}
    </button>
  );
}
