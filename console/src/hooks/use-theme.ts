import { useEffect, useState } from 'react';

const STORAGE_KEY = 'theme';

/** Follows the system's color scheme until the user selects a theme, which is then persisted. */
export function useTheme() {
  const [selectedTheme, setSelectedTheme] = useState(() => localStorage.getItem(STORAGE_KEY));
  const isDark = selectedTheme
    ? selectedTheme === 'dark'
    : matchMedia('(prefers-color-scheme: dark)').matches;

  useEffect(() => {
    if (!selectedTheme) return;
    localStorage.setItem(STORAGE_KEY, selectedTheme);
    document.documentElement.dataset.theme = selectedTheme;
  }, [selectedTheme]);

  return { isDark, toggleTheme: () => setSelectedTheme(isDark ? 'light' : 'dark') };
}
