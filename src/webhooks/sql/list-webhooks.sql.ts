/** Lists a task's configs, oldest first. Parameters: $1 the task id. */
export const LIST_WEBHOOKS = {
  name: 'list-webhooks',
  text: 'SELECT config_id AS id, target FROM webhooks w WHERE task_id = $1 ORDER BY created_at, w.id',
};
