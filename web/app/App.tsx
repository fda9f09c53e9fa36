import { useMemo, useState } from "react";
import { RelayEnvironmentProvider } from "react-relay";
import { createEnvironment } from "./api/environment";
import { Shell } from "./Shell";
import { SignIn } from "./SignIn";
import { Boundary } from "./ui/Boundary";
import { Toaster } from "./ui/Toaster";

export function App() {
  // Kept for each tab, so that two tabs can be two users.
  const [token, setToken] = useState(() => sessionStorage.getItem("token"));

  function signIn(token: string) {
    sessionStorage.setItem("token", token);
    setToken(token);
  }

  function signOut() {
    sessionStorage.removeItem("token");
    setToken(null);
  }

  // Fields like viewerHasLiked belong to one viewer, so each session gets its own store.
  const environment = useMemo(
    () => createEnvironment({ url: `${location.origin}/graphql`, token, onSignedOut: signOut }),
    [token],
  );

  return (
    <RelayEnvironmentProvider environment={environment}>
      <Toaster>
        <Boundary key={token}>{token ? <Shell onSignedOut={signOut} /> : <SignIn onSignedIn={signIn} />}</Boundary>
      </Toaster>
    </RelayEnvironmentProvider>
  );
}
