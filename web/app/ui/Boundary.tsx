import { createContext, type ReactNode, Suspense, use, useState } from "react";
import { ErrorBoundary, type FallbackProps, getErrorMessage } from "react-error-boundary";
import { useLazyLoadQuery } from "react-relay";
import type { GraphQLTaggedNode, OperationType } from "relay-runtime";
import { Loading, Notice } from "./Notice";

// Relay remembers a query's result, even a failure, until its fetchKey changes.
let lastFetchKey = 0;
const newFetchKey = () => ++lastFetchKey;

const BoundaryContext = createContext({ fetchKey: 0, reload() {} });

/** Gives the queries inside it a loading state, an error state and a way to try again. */
export function Boundary({ children }: { children: ReactNode }) {
  const [fetchKey, setFetchKey] = useState(newFetchKey);
  const reload = () => setFetchKey(newFetchKey());
  return (
    <BoundaryContext value={{ fetchKey, reload }}>
      <ErrorBoundary FallbackComponent={Failure} onReset={reload}>
        <Suspense fallback={<Loading />}>{children}</Suspense>
      </ErrorBoundary>
    </BoundaryContext>
  );
}

/** Asks the server each time that the nearest Boundary appears or reloads. */
export function useFreshQuery<T extends OperationType>(query: GraphQLTaggedNode, variables: T["variables"]) {
  const { fetchKey } = useBoundary();
  return useLazyLoadQuery<T>(query, variables, { fetchKey, fetchPolicy: "network-only" });
}

export const useBoundary = () => use(BoundaryContext);

export function Failure({ error, resetErrorBoundary }: FallbackProps) {
  return (
    <Notice title="That did not load" role="alert">
      <p className="sentence">{getErrorMessage(error)}</p>
      <button onClick={() => resetErrorBoundary()}>Try again</button>
    </Notice>
  );
}
