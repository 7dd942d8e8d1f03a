/** Deletes a webhook and its delivery attempts. Parameters: $1 the task id, $2 the config id. */
export const DELETE_WEBHOOK = {
  name: 'delete-webhook',
  text: `
    WITH deleted AS (DELETE FROM webhooks WHERE task_id = $1 AND config_id = $2 RETURNING id)
    DELETE FROM webhook_deliveries WHERE webhook_id = (SELECT id FROM deleted)`,
};
