import { useSearchParams } from 'react-router';

/**
 * Stores one value in the query string, so that a filtered view has a shareable URL. Setting an
 * empty string removes the parameter.
 */
export function useSearchParam(name: string): [string | undefined, (value: string) => void] {
  const [searchParams, setSearchParams] = useSearchParams();

  function setValue(value: string) {
    // `searchParams` may be stale when this is called from a debounce timer.
    const nextParams = new URLSearchParams(location.search);
    if (value) nextParams.set(name, value);
    else nextParams.delete(name);
    setSearchParams(nextParams, { replace: true });
  }

  return [searchParams.get(name) || undefined, setValue];
}
