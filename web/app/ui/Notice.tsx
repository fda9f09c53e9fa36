import type { ReactNode } from "react";

/** Stands where content would be, and says why there is none. */
export function Notice({ title, role, children }: { title: string; role?: "alert"; children?: ReactNode }) {
  return (
    <div className="notice" role={role}>
      <strong>{title}</strong>
      {children}
    </div>
  );
}

export function Loading() {
  return <div className="loading" role="status" aria-label="Loading" />;
}
