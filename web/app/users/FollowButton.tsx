import { graphql, useFragment } from "react-relay";
import type { FollowButton_user$key } from "../__generated__/FollowButton_user.graphql";
import { RelationButton } from "./RelationButton";
import { useViewer } from "./viewer";

const fragment = graphql`
  fragment FollowButton_user on User {
    id
    isPrivate
    viewerIsFollowing
    viewerHasRequested
    viewerIsBlocking
  }
`;

export function FollowButton(props: { user: FollowButton_user$key }) {
  const user = useFragment(fragment, props.user);
  if (user.id === useViewer().id) return null;

  const button = (action: "follow" | "unfollow" | "unblock", label: string) => (
    <RelationButton action={action} userId={user.id}>
      {label}
    </RelationButton>
  );
  if (user.viewerIsBlocking) return button("unblock", "Unblock");
  if (user.viewerIsFollowing) return button("unfollow", "Unfollow");
  if (user.viewerHasRequested) return button("unfollow", "Withdraw");
  return button("follow", user.isPrivate ? "Request" : "Follow");
}
