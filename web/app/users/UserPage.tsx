import { type ReactNode, useState } from "react";
import { graphql, useFragment } from "react-relay";
import type { UserPage_users$key } from "../__generated__/UserPage_users.graphql";
import { Boundary } from "../ui/Boundary";
import { Notice } from "../ui/Notice";
import { UserRow } from "./UserRow";

const fragment = graphql`
  fragment UserPage_users on UserConnection {
    nodes {
      id
      ...UserRow_user
    }
    pageInfo {
      hasNextPage
      endCursor
    }
  }
`;

interface Props {
  users: UserPage_users$key | null | undefined;
  empty: string;
  renderNext(after: string): ReactNode;
}

/** One page of any list of users, which draws the next page beneath itself when asked. */
export function UserPage({ users, empty, renderNext }: Props) {
  const page = useFragment(fragment, users);
  const [showsNext, setShowsNext] = useState(false);
  if (!page?.nodes.length) return <Notice title={empty} />;
  return (
    <>
      {page.nodes.map((user) => (
        <UserRow key={user.id} user={user} />
      ))}
      {showsNext && <Boundary>{renderNext(page.pageInfo.endCursor!)}</Boundary>}
      {page.pageInfo.hasNextPage && !showsNext && (
        <div className="pages">
          <button onClick={() => setShowsNext(true)}>Show more</button>
        </div>
      )}
    </>
  );
}
