import { X } from "lucide-react";
import { createContext, type ReactNode, use, useState } from "react";

const ToastContext = createContext((_message: string) => {});

export const useToast = () => use(ToastContext);

/** Shows the latest failure until it is dismissed. */
export function Toaster({ children }: { children: ReactNode }) {
  const [message, setMessage] = useState("");
  return (
    <ToastContext value={setMessage}>
      {children}
      {message && (
        <div className="toast" role="alert">
          <p className="sentence">{message}</p>
          <button className="quiet" aria-label="Dismiss" onClick={() => setMessage("")}>
            <X />
          </button>
        </div>
      )}
    </ToastContext>
  );
}
