import { useSearchParam } from '../hooks/use-search-param';

export type SelectOption = [value: string, label: string];

interface SelectFilterProps {
  /** The query string parameter that stores the value. */
  name: string;
  label: string;
  /** The option with an empty value is the default. */
  options: SelectOption[];
}

export function SelectFilter({ name, label, options }: SelectFilterProps) {
  const [value = '', setValue] = useSearchParam(name);
  return (
    <select aria-label={label} value={value} onChange={(event) => setValue(event.target.value)}>
      {options.map(([optionValue, optionLabel]) => (
        <option key={optionValue} value={optionValue}>
          {optionLabel}
        </option>
      ))}
    </select>
  );
}
