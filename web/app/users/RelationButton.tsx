import type { ReactNode } from "react";
import { graphql } from "react-relay";
import { useAction } from "../api/useAction";

// Asking for both ends of the relation updates every button and count on screen.
graphql`
  fragment RelationButton_payload on RelationPayload {
    user {
      followerCount
      followingCount
      viewerCanRead
      viewerIsFollowing
      viewerHasRequested
      viewerIsMuting
      viewerIsBlocking
      followsViewer
      requestedViewer
    }
    viewer {
      followerCount
      followingCount
    }
  }
`;

const mutations = {
  follow: graphql`
    mutation RelationButtonFollowMutation($id: ID!) {
      followUser(id: $id) {
        ...RelationButton_payload
      }
    }
  `,
  unfollow: graphql`
    mutation RelationButtonUnfollowMutation($id: ID!) {
      unfollowUser(id: $id) {
        ...RelationButton_payload
      }
    }
  `,
  accept: graphql`
    mutation RelationButtonAcceptMutation($id: ID!) {
      acceptFollower(id: $id) {
        ...RelationButton_payload
      }
    }
  `,
  decline: graphql`
    mutation RelationButtonDeclineMutation($id: ID!) {
      removeFollower(id: $id) {
        ...RelationButton_payload
      }
    }
  `,
  mute: graphql`
    mutation RelationButtonMuteMutation($id: ID!) {
      muteUser(id: $id) {
        ...RelationButton_payload
      }
    }
  `,
  unmute: graphql`
    mutation RelationButtonUnmuteMutation($id: ID!) {
      unmuteUser(id: $id) {
        ...RelationButton_payload
      }
    }
  `,
  block: graphql`
    mutation RelationButtonBlockMutation($id: ID!) {
      blockUser(id: $id) {
        ...RelationButton_payload
      }
    }
  `,
  unblock: graphql`
    mutation RelationButtonUnblockMutation($id: ID!) {
      unblockUser(id: $id) {
        ...RelationButton_payload
      }
    }
  `,
};

interface Props {
  action: keyof typeof mutations;
  userId: string;
  children: ReactNode;
}

export function RelationButton({ action, userId, children }: Props) {
  const [commit, isInFlight] = useAction(mutations[action]);
  return (
    <button
      className={action === "follow" || action === "accept" ? "primary" : undefined}
      // Unlike disabled, this keeps the keyboard's focus.
      aria-disabled={isInFlight}
      onClick={() => isInFlight || commit({ variables: { id: userId } })}
    >
      {children}
    </button>
  );
}
