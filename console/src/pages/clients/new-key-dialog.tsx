import { CopyButton } from '../../components/copy-button';
import { Dialog } from '../../components/dialog';
import { TruncatedText } from '../../components/truncated-text';

interface NewKeyDialogProps {
  apiKey: string;
  onClose: () => void;
}

export function NewKeyDialog({ apiKey, onClose }: NewKeyDialogProps) {
  return (
    <Dialog title="The new key" onClose={onClose}>
      <p>Copy it now. Baton stores only its hash, and cannot show it again.</p>
      <TruncatedText text={apiKey} />
      <footer className="row">
        <CopyButton text={apiKey} />
        <button className="primary" onClick={onClose}>
          Done
        </button>
      </footer>
    </Dialog>
  );
}
