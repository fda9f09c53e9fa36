import { type SubmitEvent, use } from "react";
import { graphql } from "react-relay";
import type { SignInMutation } from "./__generated__/SignInMutation.graphql";
import { useAction } from "./api/useAction";
import { Avatar } from "./ui/Avatar";
import { Brand } from "./ui/Brand";

interface Demo {
  password: string;
  users: { handle: string; name: string; bio: string }[];
}

// Only `tributary dev` has demo users. Without them, the form is enough.
const demoRequest: Promise<Demo | null> = fetch("/demo/users")
  .then((response) => response.json())
  .catch(() => null);

export function SignIn({ onSignedIn }: { onSignedIn(token: string): void }) {
  const demo = use(demoRequest);
  const [commit, isInFlight] = useAction<SignInMutation>(graphql`
    mutation SignInMutation($handle: String!, $password: String!, $isNew: Boolean!) {
      signIn(handle: $handle, password: $password) @skip(if: $isNew) {
        token
      }
      signUp(input: { handle: $handle, password: $password }) @include(if: $isNew) {
        token
      }
    }
  `);

  function enter(handle: string, password: string, isNew = false) {
    if (isInFlight) return;
    commit({
      variables: { handle, password, isNew },
      onCompleted: ({ signIn, signUp }) => onSignedIn((signIn ?? signUp)!.token),
    });
  }

  function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    const form = new FormData(event.currentTarget, event.nativeEvent.submitter);
    enter(String(form.get("handle")), String(form.get("password")), form.has("isNew"));
  }

  return (
    <main className="sign-in" aria-busy={isInFlight}>
      <h1>
        <Brand />
      </h1>
      <p className="muted">An example app. Open a second tab as someone else, and watch blogs arrive.</p>
      <form className="card padded" onSubmit={submit}>
        <label>
          Handle
          <input name="handle" required autoComplete="username" autoCapitalize="none" />
        </label>
        <label>
          Password
          <input name="password" type="password" required autoComplete="current-password" />
        </label>
        <button className="primary">Sign in</button>
        <button name="isNew">Create account</button>
      </form>
      {demo && (
        <section>
          <h2>Or pick a demo user</h2>
          <div className="demo-users">
            {demo.users.map((user) => (
              <button key={user.handle} className="card" onClick={() => enter(user.handle, demo.password)}>
                <Avatar user={user} />
                <span>
                  <strong>{user.name}</strong>
                  <small>{user.bio}</small>
                </span>
              </button>
            ))}
          </div>
        </section>
      )}
    </main>
  );
}
