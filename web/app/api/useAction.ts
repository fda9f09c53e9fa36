import { useMutation, type UseMutationConfig } from "react-relay";
import type { GraphQLTaggedNode, MutationParameters } from "relay-runtime";
import { useToast } from "../ui/Toaster";

/** useMutation, telling the user of any failure. */
export function useAction<T extends MutationParameters>(mutation: GraphQLTaggedNode) {
  const [commit, isInFlight] = useMutation<T>(mutation);
  const toast = useToast();

  function act(config: UseMutationConfig<T>) {
    commit({
      ...config,
      onError(error) {
        toast(error.message);
        config.onError?.(error);
      },
    });
  }
  return [act, isInFlight] as const;
}
