/** Scripts that are written without spaces. */
const UNSPACED_SCRIPT = /([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー]+)/u;
const MAX_WORD_LENGTH = 24;
const MAX_QUERY_TOKENS = 32;

/**
 * Tokenizes text for indexing. The tokens include the parts of camel-case words such as
 * WeatherAgent, and acronyms such as IT, which stemming would drop.
 */
export function tokenizeDocument(text: string): string[] {
  const camelCaseParts = text.match(/[A-Z]?[a-z]{1,60}(?=[A-Z])|(?<=[a-z])[A-Z][a-z]+/g) ?? [];
  const acronyms = text.match(/\b[A-Z]{1,5}\b/g) ?? [];
  const tokens = splitTokens(`${text} ${camelCaseParts.join(' ')}`, 'index');
  return [...new Set([...tokens, ...acronyms.map((word) => toHexToken(word.toLowerCase()))])];
}

export function tokenizeQuery(text: string): string[] {
  return [...new Set(splitTokens(text, 'query'))].slice(0, MAX_QUERY_TOKENS);
}

/**
 * Splits text into tokens that PostgreSQL indexes identically under any locale. English words are
 * left for it to stem, and other words are hex-encoded. Text without spaces becomes bigrams, and
 * for the index also single characters, so that a word of any length matches.
 */
function splitTokens(text: string, purpose: 'index' | 'query'): string[] {
  const normalized = text
    .normalize('NFKD')
    .replace(/(?<=[a-z])\p{M}+/giu, '')
    .normalize('NFC')
    .toLowerCase();
  // The pattern has a capture group, so the segments at odd indexes are those without spaces.
  const words = normalized.split(UNSPACED_SCRIPT).flatMap((segment, segmentIndex) => {
    if (segmentIndex % 2 === 0) return segment.match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];
    const characters = [...segment];
    const bigrams = characters.slice(1).map((character, index) => characters[index] + character);
    return purpose === 'index' || bigrams.length === 0 ? [...characters, ...bigrams] : bigrams;
  });
  return words
    .map((word) => word.slice(0, MAX_WORD_LENGTH))
    .map((word) => (/^[a-z]+$/.test(word) ? word : toHexToken(word)));
}

export function toHexToken(word: string): string {
  return `x0${Buffer.from(word).toString('hex')}`;
}
