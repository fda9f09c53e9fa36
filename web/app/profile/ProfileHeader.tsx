import { graphql, useFragment } from "react-relay";
import type { ProfileHeader_user$key } from "../__generated__/ProfileHeader_user.graphql";
import { Avatar } from "../ui/Avatar";
import { counted } from "../ui/format";
import { FollowButton } from "../users/FollowButton";
import { RelationButton } from "../users/RelationButton";
import { useViewer } from "../users/viewer";

const fragment = graphql`
  fragment ProfileHeader_user on User {
    id
    handle
    name
    avatarUrl
    bio
    isPrivate
    blogCount
    followerCount
    followingCount
    followsViewer
    viewerIsMuting
    viewerIsBlocking
    ...FollowButton_user
  }
`;

export function ProfileHeader(props: { user: ProfileHeader_user$key }) {
  const user = useFragment(fragment, props.user);
  const viewer = useViewer();
  return (
    <header className="card padded profile">
      <Avatar user={user} />
      <div>
        <h1>{user.name}</h1>
        <p className="byline">
          <span>@{user.handle}</span>
          {user.isPrivate && <span className="badge">Private</span>}
          {user.followsViewer && <span className="badge">Follows you</span>}
        </p>
      </div>
      <p className="text" dir="auto">
        {user.bio}
      </p>
      <p className="muted">
        {counted(user.blogCount, "blog")} · {counted(user.followerCount, "follower")} · {user.followingCount} following
      </p>
      <div className="buttons">
        <FollowButton user={user} />
        {user.id !== viewer.id && !user.viewerIsBlocking && (
          <>
            <RelationButton action={user.viewerIsMuting ? "unmute" : "mute"} userId={user.id}>
              {user.viewerIsMuting ? "Unmute" : "Mute"}
            </RelationButton>
            <RelationButton action="block" userId={user.id}>
              Block
            </RelationButton>
          </>
        )}
      </div>
    </header>
  );
}
