/** The URL ends with a slash, because clients resolve the card's path relative to it. */
export function getAgentUrl(publicUrl: string, slug: string): string {
  return `${publicUrl}/a2a/${slug}/`;
}
