import { NotFoundError } from '../../common/errors.js';

export function createClientNotFoundError(clientId: string): NotFoundError {
  return new NotFoundError('client-not-found', `There is no client ${clientId}.`);
}
