import { useEffect, useState } from 'react';
import { useSearchParam } from '../hooks/use-search-param';

const DEBOUNCE_MS = 250;

interface TextFilterProps {
  /** The query string parameter that stores the value. */
  name: string;
  label: string;
  suggestions?: string[];
}

export function TextFilter({ name, label, suggestions }: TextFilterProps) {
  const [value = '', setValue] = useSearchParam(name);
  const [draft, setDraft] = useState<string>();
  const datalistId = `${name}-suggestions`;

  useEffect(() => {
    if (draft === undefined) return;
    const timer = setTimeout(() => setValue(draft.trim()), DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [draft]);

  function commitDraft() {
    if (draft === undefined) return;
    setValue(draft.trim());
    setDraft(undefined);
  }

  return (
    <>
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        list={datalistId}
        value={draft ?? value}
        onChange={(event) => setDraft(event.target.value)}
        onBlur={commitDraft}
      />
      <datalist id={datalistId}>
        {suggestions?.map((suggestion) => (
          <option key={suggestion} value={suggestion} />
        ))}
      </datalist>
    </>
  );
}
