import { Braces, House, LogOut, UserRound, UsersRound } from "lucide-react";
import { useEffect, useRef } from "react";
import { graphql } from "react-relay";
import { Link, Route, Switch, useLocation, useSearch } from "wouter";
import type { ShellQuery } from "./__generated__/ShellQuery.graphql";
import type { ShellSignOutMutation } from "./__generated__/ShellSignOutMutation.graphql";
import { useAction } from "./api/useAction";
import { Home } from "./feed/Home";
import { Profile } from "./profile/Profile";
import { Boundary, useFreshQuery } from "./ui/Boundary";
import { Brand } from "./ui/Brand";
import { Tab } from "./ui/Tab";
import { People } from "./users/People";
import { profilePath, ViewerContext } from "./users/viewer";

/** The navigation, around whichever page the address names. server/pages lists the same paths. */
export function Shell({ onSignedOut }: { onSignedOut(): void }) {
  const { viewer } = useFreshQuery<ShellQuery>(
    graphql`
      query ShellQuery {
        viewer @required(action: THROW) {
          id
          handle
          name
          avatarUrl
        }
      }
    `,
    {},
  );
  const [signOut] = useAction<ShellSignOutMutation>(graphql`
    mutation ShellSignOutMutation {
      signOut
    }
  `);

  // A link that has just been followed may be gone, and the keyboard's place with it.
  const main = useRef<HTMLElement>(null);
  const [path] = useLocation();
  const search = useSearch();
  useEffect(() => {
    scrollTo(0, 0);
    if (document.activeElement === document.body) main.current?.focus({ preventScroll: true });
  }, [path, search]);

  return (
    <ViewerContext value={viewer}>
      <div className="shell">
        <header>
          <Link href="/">
            <Brand />
          </Link>
          <nav aria-label="Main">
            <Tab href="/" covers="/top">
              <House /> Home
            </Tab>
            <Tab href="/people">
              <UsersRound /> People
            </Tab>
            <Tab href={profilePath(viewer)} covers={`${profilePath(viewer)}/`}>
              <UserRound /> Profile
            </Tab>
            <a href="/playground">
              <Braces /> Playground
            </a>
            <button onClick={() => signOut({ variables: {}, onCompleted: onSignedOut })}>
              <LogOut /> Sign out
            </button>
          </nav>
        </header>
        <main ref={main} tabIndex={-1}>
          <Switch>
            <Route path="/people" component={People} />
            <Route path="/users/:handle/:list?">
              {({ handle, list }) => (
                <Boundary key={handle}>
                  <Profile handle={handle} list={list} />
                </Boundary>
              )}
            </Route>
            <Route component={Home} />
          </Switch>
        </main>
      </div>
    </ViewerContext>
  );
}
