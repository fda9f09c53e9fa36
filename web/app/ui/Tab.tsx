import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";

/** A link that knows when it leads to the present page. */
export function Tab({ href, children }: { href: string; children: ReactNode }) {
  const [path] = useLocation();
  return (
    <Link href={href} aria-current={path === href ? "page" : undefined}>
      {children}
    </Link>
  );
}
