import { useEffect } from 'react';
import { JOB_DASHBOARD_URL } from '../lib/api';

/** The job dashboard redirects signed-out users to this route, which returns them after sign-in. */
export function JobDashboardRedirect() {
  useEffect(() => location.replace(JOB_DASHBOARD_URL), []);
  return null;
}
