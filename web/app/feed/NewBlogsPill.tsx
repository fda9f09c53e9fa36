import { ArrowUp } from "lucide-react";
import { useMemo, useState, useTransition } from "react";
import { graphql, useSubscription } from "react-relay";
import type { GraphQLSubscriptionConfig } from "relay-runtime";
import type { NewBlogsPillSubscription } from "../__generated__/NewBlogsPillSubscription.graphql";
import { type BlogIdentity, keyOf } from "../blogs/BlogList";
import { useBoundary } from "../ui/Boundary";
import { counted } from "../ui/format";

// Relay applies edits and deletions to the blogs on screen by itself.
const subscription = graphql`
  subscription NewBlogsPillSubscription($since: String) {
    feedUpdated(since: $since, includeOwn: true) {
      kind
      headCursor
      removedId @deleteRecord
      blog {
        id
        idempotencyKey
        ...BlogCard_blog
      }
    }
  }
`;

interface Props {
  /** The feed's startCursor. */
  since: string | null | undefined;
  shown: readonly BlogIdentity[];
}

/** Counts new blogs instead of inserting them, so that nothing moves under the reader. */
export function NewBlogsPill({ since, shown }: Props) {
  const [arrived, setArrived] = useState<BlogIdentity[]>([]);
  const [isStale, setStale] = useState(false);
  const [isReloading, startReload] = useTransition();
  const { reload } = useBoundary();

  useSubscription(
    useMemo<GraphQLSubscriptionConfig<NewBlogsPillSubscription>>(
      () => ({
        subscription,
        variables: { since },
        onNext(data) {
          const { kind, blog, removedId } = data!.feedUpdated;
          if (kind === "ADDED") setArrived((blogs) => [...blogs, blog!]);
          else if (kind === "REMOVED") setArrived((blogs) => blogs.filter(({ id }) => id !== removedId));
          else if (kind !== "EDITED") setStale(true);
        },
        onError: () => setStale(true),
      }),
      [since],
    ),
  );

  function show() {
    scrollTo(0, 0);
    // A transition keeps the old page on screen until the new one is here.
    startReload(reload);
  }

  const unseen = new Set(arrived.map(keyOf));
  for (const blog of shown) unseen.delete(keyOf(blog));

  return (
    <div className="pill" aria-live="polite">
      {(isStale || unseen.size > 0) && (
        <button className="primary" aria-busy={isReloading} onClick={show}>
          <ArrowUp /> {isStale ? "Your feed has changed" : counted(unseen.size, "new blog")}
        </button>
      )}
    </div>
  );
}
