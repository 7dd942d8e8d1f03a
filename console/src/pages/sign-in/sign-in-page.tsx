import { useMutation } from '@tanstack/react-query';
import { type SubmitEvent, useState } from 'react';
import logoUrl from '../../assets/logo.svg';
import { ErrorAlert } from '../../components/error-alert';
import { useSearchParam } from '../../hooks/use-search-param';
import { BASE_URL, sendRequest } from '../../lib/api';
import { queryClient, SESSION_QUERY_KEY } from '../../lib/query-client';

/** Messages by the `refused` query parameter, which the server sets when single sign-on fails. */
const SSO_ERROR_MESSAGES = new Map([
  ['role', 'None of your groups has the role operator or admin here. Ask an admin.'],
  ['provider', "Signing in at the identity provider failed. Baton's log has the reason."],
]);

export function SignInPage({ ssoEnabled }: { ssoEnabled: boolean }) {
  const [apiKey, setApiKey] = useState('');
  const [ssoErrorCode = ''] = useSearchParam('refused');
  const ssoErrorMessage = SSO_ERROR_MESSAGES.get(ssoErrorCode);
  const signInMutation = useMutation({
    mutationFn: () =>
      sendRequest('/admin/session', { method: 'POST', headers: { 'X-API-Key': apiKey.trim() } }),
    // The new user must not see data that was cached for the previous one.
    onSuccess: () =>
      queryClient.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== SESSION_QUERY_KEY }),
  });

  function handleSubmit(event: SubmitEvent) {
    event.preventDefault();
    signInMutation.mutate();
  }

  return (
    <main className="sign-in">
      <form className="card" onSubmit={handleSubmit}>
        <h1 className="brand">
          <img src={logoUrl} alt="" /> Sign in to Baton
        </h1>
        {ssoEnabled && (
          <a className="button primary" href={`${BASE_URL}/admin/session/sso`}>
            Continue with your organisation
          </a>
        )}
        <div className="field">
          <label htmlFor="key">API key</label>
          <input
            id="key"
            type="password"
            required
            autoFocus
            pattern="\s*[!-~]+\s*"
            value={apiKey}
            onChange={(event) => setApiKey(event.target.value)}
          />
          <small className="muted">
            An operator or admin key. The initial admin key is in the file <code>admin-key</code> in
            Baton's data directory.
          </small>
        </div>
        <ErrorAlert
          error={signInMutation.error ?? (ssoErrorMessage ? new Error(ssoErrorMessage) : undefined)}
        />
        <button className={ssoEnabled ? undefined : 'primary'} disabled={signInMutation.isPending}>
          Sign in
        </button>
      </form>
    </main>
  );
}
