import type { ImportedCard } from '../agent-kinds/remote/card-import/card-importer.js';
import type { AgentDefinition } from './agent-definition.js';

/** An immutable snapshot of a definition, created each time an agent is registered. */
export interface Revision {
  id: string;
  slug: string;
  number: number;
  definition: AgentDefinition;
  /** The card of a remote agent. Other kinds have none. */
  imported?: ImportedCard | null;
  /** Identifies the stored code of a module agent. Revisions of the first release have none. */
  codeDigest?: string | null;
  createdAt: Date;
}

export type NewRevision = Omit<Revision, 'number' | 'createdAt'>;

export interface RegisteredAgent {
  slug: string;
  enabled: boolean;
  createdAt: Date;
  revision: Revision;
}
