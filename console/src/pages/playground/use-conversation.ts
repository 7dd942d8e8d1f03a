import { useEffect, useReducer, useState } from 'react';
import { Conversation } from './conversation';

/**
 * Creates a conversation for the component's lifetime and re-renders when it changes.
 * @param slug Read only on mount. To switch agents, remount the component with another `key`.
 */
export function useConversation(slug: string): Conversation {
  const [, forceRender] = useReducer((count: number) => count + 1, 0);
  const [conversation] = useState(() => new Conversation(slug, forceRender));
  useEffect(() => () => conversation.disconnect(), [conversation]);
  return conversation;
}
