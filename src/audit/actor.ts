/** The author of an audited change. */
export interface Actor {
  id: string;
  name: string;
  address?: string;
}

/** The actor of changes made on the host itself: at start-up or from the command line. */
export const HOST_ACTOR: Actor = { id: 'host', name: 'host' };
