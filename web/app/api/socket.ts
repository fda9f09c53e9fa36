import { type Client, createClient } from "graphql-ws";

export interface Session {
  /** The address of the API, like https://feed.example.com/graphql. */
  url: string;
  token: string | null;
  /** Called when the server no longer accepts the token. */
  onSignedOut(): void;
}

const FORBIDDEN = 4403;
const PING_MS = 15_000;

export function credentials({ token }: Session): Record<string, string> {
  return token ? { Authorization: `Bearer ${token}` } : {};
}

/** A graphql-ws client that reconnects for as long as its session lasts, and misses no blog. */
export function createSocket(session: Session): Client {
  let pongDeadline: ReturnType<typeof setTimeout> | undefined;
  const client = createClient({
    url: session.url.replace(/^http/, "ws"),
    connectionParams: credentials(session),
    retryAttempts: Infinity,
    shouldRetry: (event) => !isForbidden(event),
    retryWait: (retries) => new Promise((resolve) => setTimeout(resolve, backoff(retries))),
    // After a laptop sleeps, a dead socket looks open until a ping goes unanswered.
    keepAlive: PING_MS,
    on: {
      ping: (received) => {
        if (!received) pongDeadline = setTimeout(() => client.terminate(), PING_MS);
      },
      pong: () => clearTimeout(pongDeadline),
      closed: (event) => {
        clearTimeout(pongDeadline);
        if (isForbidden(event)) session.onSignedOut();
      },
    },
  });

  return {
    ...client,
    subscribe(payload, sink) {
      // graphql-ws sends this same object after each reconnect, so keep its `since` up to date.
      const variables = { ...payload.variables };
      return client.subscribe(
        { ...payload, variables },
        {
          next(result) {
            const event = result.data?.feedUpdated as { headCursor?: string } | undefined;
            if (event?.headCursor) variables.since = event.headCursor;
            sink.next(result as Parameters<typeof sink.next>[0]);
          },
          error: (error) => sink.error(error),
          complete: () => sink.complete(),
        },
      );
    },
  };
}

function isForbidden(event: unknown): boolean {
  return (event as { code?: number }).code === FORBIDDEN;
}

/** Random, so that the clients of a restarted server do not all return at once. */
function backoff(retries: number): number {
  return Math.min(250 * 2 ** retries, 5000) * (0.5 + Math.random());
}
