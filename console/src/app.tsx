import { AppRoutes } from './app-routes';
import { ErrorAlert } from './components/error-alert';
import { Sidebar } from './components/sidebar';
import { useSession } from './hooks/use-session';
import { useTheme } from './hooks/use-theme';
import { SignInPage } from './pages/sign-in/sign-in-page';

export function App() {
  // Called before the early returns so that the stored theme also applies to the sign-in page.
  const { isDark, toggleTheme } = useTheme();
  const sessionQuery = useSession();
  if (!sessionQuery.data)
    return <ErrorAlert error={sessionQuery.error} onRetry={sessionQuery.refetch} />;

  const { user, sso } = sessionQuery.data;
  if (!user) return <SignInPage ssoEnabled={sso} />;

  return (
    <div className="app-shell">
      <button className="skip-link" onClick={() => document.querySelector('h1')?.focus()}>
        Skip to content
      </button>
      <Sidebar user={user} isDarkTheme={isDark} onToggleTheme={toggleTheme} />
      <main>
        <AppRoutes />
      </main>
    </div>
  );
}
