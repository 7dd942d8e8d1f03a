import type { FormSections } from '../../components/form/types';

export const CLIENT_SECTIONS: FormSections = {
  '': [
    { path: 'name', label: 'Name' },
    { path: 'role', label: 'Role', type: 'select', options: ['caller', 'operator', 'admin'] },
    {
      path: 'agents',
      label: 'Agents',
      type: 'list',
      fullWidth: true,
      hint: 'Those that it may call, separated by commas, or * for all',
    },
  ],
  Limits: [
    {
      path: 'limits.requestsPerMinute',
      label: 'Requests per minute',
      type: 'number',
      placeholder: 'The default',
    },
    {
      path: 'limits.unfinishedTasks',
      label: 'Unfinished tasks',
      type: 'number',
      placeholder: 'The default',
    },
  ],
};
