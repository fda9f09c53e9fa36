import { graphql, useFragment } from "react-relay";
import { Link } from "wouter";
import type { UserRow_user$key } from "../__generated__/UserRow_user.graphql";
import { Avatar } from "../ui/Avatar";
import { FollowButton } from "./FollowButton";
import { RelationButton } from "./RelationButton";
import { profilePath } from "./viewer";

const fragment = graphql`
  fragment UserRow_user on User {
    id
    handle
    name
    avatarUrl
    bio
    requestedViewer
    viewerIsMuting
    ...FollowButton_user
  }
`;

export function UserRow(props: { user: UserRow_user$key }) {
  const user = useFragment(fragment, props.user);
  return (
    <div className="row user">
      <Avatar user={user} />
      <div>
        <div className="byline">
          <Link href={profilePath(user)}>{user.name || user.handle}</Link>
          <span>@{user.handle}</span>
        </div>
        <small dir="auto">{user.bio}</small>
      </div>
      <div className="buttons">
        {user.viewerIsMuting && (
          <RelationButton action="unmute" userId={user.id}>
            Unmute
          </RelationButton>
        )}
        {user.requestedViewer ? (
          <>
            <RelationButton action="accept" userId={user.id}>
              Accept
            </RelationButton>
            <RelationButton action="decline" userId={user.id}>
              Decline
            </RelationButton>
          </>
        ) : (
          <FollowButton user={user} />
        )}
      </div>
    </div>
  );
}
