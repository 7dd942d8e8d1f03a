import { useMutation, type UseMutationOptions } from '@tanstack/react-query';
import { useRef } from 'react';

/**
 * Like `useMutation`, but `mutate` does nothing while a call is pending. Disabling a button with
 * `isPending` is not enough, because a second click can arrive before the next render.
 */
export function useExclusiveMutation<Result, Variables = void>(
  options: Omit<UseMutationOptions<Result, Error, Variables>, 'onSettled'>,
) {
  const isPendingRef = useRef(false);
  const mutation = useMutation({
    ...options,
    onSettled: () => {
      isPendingRef.current = false;
    },
  });

  function mutate(variables: Variables) {
    if (isPendingRef.current) return;
    isPendingRef.current = true;
    mutation.mutate(variables);
  }

  return { ...mutation, mutate };
}
