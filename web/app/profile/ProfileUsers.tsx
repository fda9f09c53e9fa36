import { graphql } from "react-relay";
import type { ProfileUsersQuery } from "../__generated__/ProfileUsersQuery.graphql";
import { useFreshQuery } from "../ui/Boundary";
import { UserPage } from "../users/UserPage";

const query = graphql`
  query ProfileUsersQuery(
    $id: ID!
    $after: String
    $followers: Boolean = false
    $following: Boolean = false
    $common: Boolean = false
    $known: Boolean = false
  ) {
    user(id: $id) {
      followers(after: $after) @include(if: $followers) {
        ...UserPage_users
      }
      following(after: $after) @include(if: $following) {
        ...UserPage_users
      }
      common: commonFollows(after: $after) @include(if: $common) {
        ...UserPage_users
      }
      known: knownFollowers(after: $after) @include(if: $known) {
        ...UserPage_users
      }
    }
  }
`;

const WHEN_EMPTY = {
  followers: "No followers yet",
  following: "Follows nobody yet",
  common: "You follow nobody in common",
  known: "Nobody you follow is a follower",
};

type UserList = keyof typeof WHEN_EMPTY;

export const isUserList = (name = ""): name is UserList => Object.hasOwn(WHEN_EMPTY, name);

export function ProfileUsers({ id, list, after }: { id: string; list: UserList; after?: string }) {
  const { user } = useFreshQuery<ProfileUsersQuery>(query, { id, after, [list]: true });
  return (
    <UserPage
      users={user?.[list]}
      empty={WHEN_EMPTY[list]}
      renderNext={(after) => <ProfileUsers id={id} list={list} after={after} />}
    />
  );
}
