import {
  type ChangeEvent,
  type KeyboardEvent,
  type SyntheticEvent,
  type UIEvent,
  useEffect,
  useRef,
  useState,
} from 'react';
import type { Part } from '../../../../src/protocol/types';
import { ErrorAlert } from '../../components/error-alert';
import { useAgentCard } from '../../hooks/use-agent-card';
import { readFileAsPart } from '../../lib/files';
import { ChatTurnView } from './chat-turn-view';
import { useConversation } from './use-conversation';

const MAX_EXAMPLES = 4;
/** The log scrolls to new content only while the user is within this distance of its bottom. */
const AUTO_SCROLL_THRESHOLD_PX = 80;

export function Chat({ slug }: { slug: string }) {
  const conversation = useConversation(slug);
  const { turns, lastTurn, interruptedTurn } = conversation;
  const interruptedTaskId = interruptedTurn?.taskId;
  const { data: agentCard, error: agentCardError } = useAgentCard(slug);
  const [text, setText] = useState('');
  const [attachments, setAttachments] = useState<Part[]>([]);
  const logRef = useRef<HTMLDivElement>(null);
  const autoScrollRef = useRef(true);
  useEffect(() => {
    if (autoScrollRef.current) logRef.current?.scrollTo(0, logRef.current.scrollHeight);
  });

  const hasText = text.trim() !== '';
  const canSend = !lastTurn?.isPending && (hasText || attachments.length > 0);
  const canCancel = Boolean(interruptedTaskId ?? (lastTurn?.isPending && lastTurn.taskId));
  const examples = agentCard?.skills
    .flatMap((skill) => skill.examples ?? [])
    .slice(0, MAX_EXAMPLES);

  function handleSubmit(event: SyntheticEvent) {
    event.preventDefault();
    if (!canSend) return;
    autoScrollRef.current = true;
    void conversation.sendMessage(hasText ? [{ text }, ...attachments] : attachments, {
      streaming: agentCard?.capabilities.streaming !== false,
    });
    setText('');
    setAttachments([]);
  }

  function handleKeyDown(event: KeyboardEvent) {
    if (event.key === 'Enter' && !event.shiftKey && !event.nativeEvent.isComposing)
      handleSubmit(event);
  }

  function handleScroll({ currentTarget: log }: UIEvent) {
    const distanceFromBottom = log.scrollHeight - log.scrollTop - log.clientHeight;
    autoScrollRef.current = distanceFromBottom < AUTO_SCROLL_THRESHOLD_PX;
  }

  async function handleFilesSelected({ target }: ChangeEvent<HTMLInputElement>) {
    const fileParts = await Promise.all([...(target.files ?? [])].map(readFileAsPart));
    setAttachments([...attachments, ...fileParts]);
  }

  return (
    <section className="card chat">
      <div ref={logRef} className="chat-log" role="log" tabIndex={0} onScroll={handleScroll}>
        <ErrorAlert error={agentCardError} />
        {turns.length === 0 && agentCard && (
          <div className="empty-state">
            <p>
              <strong>{agentCard.name}</strong>
              <br />
              {agentCard.description}
            </p>
            <p className="row justify-center">
              {examples?.map((example) => (
                <button key={example} onClick={() => setText(example)}>
                  {example}
                </button>
              ))}
            </p>
          </div>
        )}
        {turns.map((turn, index) => (
          <ChatTurnView key={index} turn={turn} />
        ))}
      </div>
      <form onSubmit={handleSubmit}>
        <textarea
          aria-label="Message"
          placeholder={
            interruptedTaskId
              ? 'Answer its question'
              : 'Write a message. Enter sends; Shift-Enter starts a line.'
          }
          value={text}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={handleKeyDown}
        />
        <footer className="row">
          <label className="button ghost">
            Attach files
            <input type="file" multiple value="" onChange={handleFilesSelected} />
          </label>
          {attachments.map(({ filename }, index) => (
            <button
              key={index}
              type="button"
              aria-label={`Remove ${filename}`}
              onClick={() => setAttachments(attachments.toSpliced(index, 1))}
            >
              {filename} ×
            </button>
          ))}
          {canCancel && (
            <button type="button" className="danger" onClick={() => conversation.cancelTask()}>
              Cancel task
            </button>
          )}
          <button className="primary" disabled={!canSend}>
            {interruptedTaskId ? 'Answer' : 'Send'}
          </button>
        </footer>
      </form>
    </section>
  );
}
