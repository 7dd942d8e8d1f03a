import { formatJson } from '../lib/json';
import { TruncatedText } from './truncated-text';

export function JsonView({ value }: { value: unknown }) {
  return <TruncatedText text={formatJson(value, 2)} />;
}
