import { graphql } from "react-relay";
import type { SuggestionsQuery } from "../__generated__/SuggestionsQuery.graphql";
import { useFreshQuery } from "../ui/Boundary";
import { Notice } from "../ui/Notice";
import { UserRow } from "./UserRow";

const query = graphql`
  query SuggestionsQuery {
    suggestedUsers(first: 5) {
      id
      ...UserRow_user
    }
  }
`;

export function Suggestions() {
  const { suggestedUsers } = useFreshQuery<SuggestionsQuery>(query, {});
  if (!suggestedUsers?.length) return <Notice title="Nobody left to suggest" />;
  return suggestedUsers.map((user) => <UserRow key={user.id} user={user} />);
}
