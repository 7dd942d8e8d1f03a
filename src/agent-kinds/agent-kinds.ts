import { llmKind } from './llm/llm.kind.js';
import { moduleKind } from './module/module.kind.js';
import { remoteKind } from './remote/remote.kind.js';
import { workflowKind } from './workflow/workflow.kind.js';

export const AGENT_KINDS = {
  module: moduleKind,
  remote: remoteKind,
  llm: llmKind,
  workflow: workflowKind,
};
