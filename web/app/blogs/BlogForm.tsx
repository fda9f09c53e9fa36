import type { KeyboardEvent, SubmitEvent } from "react";

interface Props {
  label: string;
  action: string;
  value: string;
  onChange(value: string): void;
  onSubmit(): void;
  onCancel?(): void;
}

/** A text box that Ctrl-Enter submits and Escape cancels. */
export function BlogForm({ label, action, value, onChange, onSubmit, onCancel }: Props) {
  const isBlank = value.trim() === "";

  function submit(event: SubmitEvent | KeyboardEvent) {
    event.preventDefault();
    if (!isBlank) onSubmit();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return; // The keys belong to an input method.
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit(event);
    if (event.key === "Escape") onCancel?.();
  }

  return (
    <form className="blog-form" onSubmit={submit}>
      <textarea
        aria-label={label}
        placeholder={label}
        dir="auto"
        autoFocus={Boolean(onCancel)}
        value={value}
        onChange={(event) => onChange(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <div className="buttons">
        {onCancel && (
          <button type="button" onClick={onCancel}>
            Cancel
          </button>
        )}
        <button className="primary" aria-disabled={isBlank}>
          {action}
        </button>
      </div>
    </form>
  );
}
