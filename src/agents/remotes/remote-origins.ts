import type { ImportedCard } from '../../agent-kinds/remote/card-import/card-importer.js';

/**
 * Returns the origins of a card and of its endpoint, separated by a space. The value is stored and
 * is part of the credentials' associated data, so its format must not change.
 */
export function getRemoteOrigins({ cardUrl, interface: { url } }: ImportedCard): string {
  return `${getCardOrigin(cardUrl)} ${new URL(url).origin}`;
}

/** Whether `origins`, a result of `getRemoteOrigins`, has the same card origin as `cardUrl`. */
export function hasCardOrigin(origins: string, cardUrl: string | undefined): boolean {
  return origins.startsWith(`${getCardOrigin(cardUrl)} `);
}

/** A card that is inline in the definition has no URL, and the fixed origin `pasted`. */
function getCardOrigin(cardUrl: string | undefined): string {
  return cardUrl ? new URL(cardUrl).origin : 'pasted';
}
