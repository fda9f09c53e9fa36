import { Environment, type GraphQLResponse, Network, Observable } from "relay-runtime";
import { createSocket, credentials, type Session } from "./socket";

export function createEnvironment(session: Session): Environment {
  const socket = createSocket(session);
  const network = Network.create(
    ({ text }, variables) => post(session, { query: text, variables }),
    ({ text }, variables) =>
      Observable.create((sink) =>
        socket.subscribe(
          { query: text!, variables },
          {
            next: (result) => sink.next(result as GraphQLResponse),
            error: (cause) => sink.error(new Error("Live updates have stopped.", { cause })),
            complete: sink.complete,
          },
        ),
      ),
  );
  return new Environment({ network });
}

async function post(session: Session, request: object): Promise<GraphQLResponse> {
  const result = await fetch(session.url, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...credentials(session) },
    body: JSON.stringify(request),
  })
    .then((response) => response.json())
    .catch((cause) => {
      throw new Error("The server cannot be reached.", { cause });
    });

  // Relay would show a failed field as null. Throwing takes it to an error boundary or onError.
  const error = result.errors?.[0];
  if (error?.extensions.code === "UNAUTHENTICATED") session.onSignedOut();
  if (error) throw new Error(error.message, { cause: error });
  return result;
}
