import { Trash2 } from "lucide-react";
import { graphql } from "react-relay";
import type { DeleteButtonMutation } from "../__generated__/DeleteButtonMutation.graphql";
import { useAction } from "../api/useAction";

export function DeleteButton({ id }: { id: string }) {
  const [commit] = useAction<DeleteButtonMutation>(graphql`
    mutation DeleteButtonMutation($id: ID!) {
      deleteBlog(id: $id) {
        author {
          blogCount
        }
      }
    }
  `);

  function remove() {
    // By our id, as deletedId is null when another device was first.
    if (confirm("Delete this blog?")) commit({ variables: { id }, updater: (store) => store.delete(id) });
  }

  return (
    <button className="quiet" onClick={remove}>
      <Trash2 /> Delete
    </button>
  );
}
