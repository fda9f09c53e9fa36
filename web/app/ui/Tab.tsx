import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";

/** A link that knows when it leads to the present page, or the present path starts with `covers`. */
export function Tab({ href, covers, children }: { href: string; covers?: string; children: ReactNode }) {
  const [path] = useLocation();
  const isCurrent = path === href || (covers && path.startsWith(covers));
  return (
    <Link href={href} aria-current={isCurrent ? "page" : undefined}>
      {children}
    </Link>
  );
}
