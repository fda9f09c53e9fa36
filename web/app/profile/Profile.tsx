import { graphql } from "react-relay";
import { useSearchParams } from "wouter";
import type { ProfileQuery } from "../__generated__/ProfileQuery.graphql";
import { Boundary, useFreshQuery } from "../ui/Boundary";
import { Notice } from "../ui/Notice";
import { Tab } from "../ui/Tab";
import { profilePath, useViewer } from "../users/viewer";
import { ProfileBlogs } from "./ProfileBlogs";
import { ProfileHeader } from "./ProfileHeader";
import { isUserList, ProfileUsers } from "./ProfileUsers";

const query = graphql`
  query ProfileQuery($handle: String!) {
    user(handle: $handle) {
      id
      handle
      followerCount
      viewerCanRead
      viewerIsBlocking
      ...ProfileHeader_user
    }
  }
`;

export function Profile({ handle, list }: { handle: string; list?: string }) {
  const { user } = useFreshQuery<ProfileQuery>(query, { handle });
  const viewer = useViewer();
  const [search] = useSearchParams();
  if (!user) return <Notice title={`There is no @${handle} here`} />;

  const path = profilePath(user);
  const page = Math.max(1, Number.parseInt(search.get("page") ?? "") || 1);
  return (
    <div className="stack">
      <ProfileHeader user={user} />
      <section className="card">
        <nav className="tabs" aria-label="Profile">
          <Tab href={path}>Blogs</Tab>
          <Tab href={`${path}/followers`}>Followers</Tab>
          <Tab href={`${path}/following`}>Following</Tab>
          {user.id !== viewer.id && (
            <>
              <Tab href={`${path}/common`}>In common</Tab>
              <Tab href={`${path}/known`}>Followers you know</Tab>
            </>
          )}
        </nav>
        {user.viewerCanRead ? (
          // A follow changes the list of followers, so a new count loads that list again.
          <Boundary key={list ? `${list} ${user.followerCount}` : page}>
            {isUserList(list) ? <ProfileUsers id={user.id} list={list} /> : <ProfileBlogs id={user.id} page={page} />}
          </Boundary>
        ) : (
          <Notice title={user.viewerIsBlocking ? "You have blocked this user" : "Only accepted followers see this"} />
        )}
      </section>
    </div>
  );
}
