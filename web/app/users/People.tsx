import type { ReactNode } from "react";
import { graphql } from "react-relay";
import type { PeopleQuery } from "../__generated__/PeopleQuery.graphql";
import { Boundary, useFreshQuery } from "../ui/Boundary";
import { Suggestions } from "./Suggestions";
import { UserPage } from "./UserPage";

const query = graphql`
  query PeopleQuery($after: String, $requests: Boolean = false, $muted: Boolean = false, $blocked: Boolean = false) {
    requests: followRequests(after: $after) @include(if: $requests) {
      ...UserPage_users
    }
    muted: mutedUsers(after: $after) @include(if: $muted) {
      ...UserPage_users
    }
    blocked: blockedUsers(after: $after) @include(if: $blocked) {
      ...UserPage_users
    }
  }
`;

export function People() {
  return (
    <div className="stack">
      <h1 className="visually-hidden">People</h1>
      <Section title="Follow requests">
        <List list="requests" empty="Nobody is waiting" />
      </Section>
      <Section title="Who to follow">
        <Suggestions />
      </Section>
      <Section title="Muted">
        <List list="muted" empty="You have muted nobody" />
      </Section>
      <Section title="Blocked">
        <List list="blocked" empty="You have blocked nobody" />
      </Section>
    </div>
  );
}

function Section({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className="card" aria-label={title}>
      <h2>{title}</h2>
      <Boundary>{children}</Boundary>
    </section>
  );
}

function List(props: { list: keyof PeopleQuery["response"]; empty: string; after?: string }) {
  const data = useFreshQuery<PeopleQuery>(query, { after: props.after, [props.list]: true });
  return (
    <UserPage users={data[props.list]} empty={props.empty} renderNext={(after) => <List {...props} after={after} />} />
  );
}
