import type { GraphQLFormattedError } from "graphql";
import { useEffect, useState } from "react";
import { useInView } from "react-intersection-observer";
import { Link } from "wouter";
import { Failure, useBoundary } from "../ui/Boundary";
import { Loading, Notice } from "../ui/Notice";

const PAGE_SIZE = 20;

interface Paging {
  hasNext: boolean;
  isLoadingNext: boolean;
  loadNext(count: number, options: { onComplete(error: Error | null): void }): void;
}

/** Loads the next page as it nears the screen. */
export function FeedEnd({ hasNext, isLoadingNext, loadNext }: Paging) {
  const { ref, inView } = useInView({ rootMargin: "600px" });
  const [error, setError] = useState<Error | null>(null);
  const { reload } = useBoundary();

  useEffect(() => {
    if (inView && hasNext && !isLoadingNext && !error) loadNext(PAGE_SIZE, { onComplete: setError });
  }, [inView, hasNext, isLoadingNext, error, loadNext]);

  function retry() {
    // A ranking lasts an hour. After that, the only way on is from the top.
    if (codeOf(error) === "CURSOR_EXPIRED") reload();
    setError(null);
  }

  if (error) return <Failure error={error} resetErrorBoundary={retry} />;
  return <div ref={ref}>{hasNext ? <Loading /> : <Notice title="You have read everything" />}</div>;
}

export function EmptyFeed() {
  return (
    <Notice title="Nothing here yet">
      <p>
        <Link href="/people">Follow someone</Link> and their blogs appear at once.
      </p>
    </Notice>
  );
}

function codeOf(error: Error | null) {
  return (error?.cause as GraphQLFormattedError | undefined)?.extensions?.code;
}
