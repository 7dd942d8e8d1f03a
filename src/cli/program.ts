/**
 * Defines the commands. Those that need the server's code or an A2A client are imported only when
 * they run, so that the others start quickly.
 */
import { Command, InvalidArgumentError, Option } from 'commander';
import { VERSION } from '../infrastructure/config/version.js';
import {
  deleteAgent,
  disableAgent,
  enableAgent,
  getAgent,
  listAgents,
} from './admin/agents.command.js';
import { createClient, deleteClient, listClients } from './admin/clients.command.js';
import type { ApplyOptions } from './admin/configuration.command.js';
import { cancelTask, getTask, listTasks, retryTask, watchTask } from './admin/tasks.command.js';
import type { ConversationOptions } from './messaging/conversation.js';
import type { SendOptions } from './messaging/send.command.js';
import type { GlobalOptions } from './target.js';

const HELP_FOOTER = `
The server reads its settings from the environment and from .env. The other commands connect to --url,
BATON_URL or the local PORT, with --key, BATON_KEY, BATON_ADMIN_KEY or the key in the data directory.

Exit codes: 0 success, 1 failure, 2 usage error, 3 the task requires input.`;

export const program = new Command('baton')
  .description('A self-hosted platform for A2A agents')
  .version(VERSION)
  .option('--url <url>', "Baton's base URL")
  .option('--key <key>', 'an API key')
  .option('--json', 'print JSON')
  .addHelpText('after', HELP_FOOTER)
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError('(add --help for usage)')
  .exitOverride();

/** Calls `handler` with the command's and the global options, followed by its arguments. */
function createAction<CommandOptions, Args extends unknown[]>(
  handler: (options: GlobalOptions & CommandOptions, ...args: Args) => Promise<void>,
) {
  return function (this: Command): Promise<void> {
    return handler(this.optsWithGlobals(), ...(this.processedArgs as Args));
  };
}

function collectValues(value: string, previousValues: string[] = []): string[] {
  return [...previousValues, value];
}

function parsePositiveInteger(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a positive integer.');
}

function addConversationCommand(name: string): Command {
  return program
    .command(name)
    .argument('<agent>', 'the URL of any A2A agent, or the slug of a Baton agent')
    .option('--endpoint <url>', "override the endpoint in the agent's card")
    .option('--token <token>', 'a Bearer token')
    .option('-H, --header <line>', 'a header, as "Name: value"', collectValues)
    .option('--context <id>', 'continue this conversation')
    .option('--task <id>', "answer this task's question")
    .option('--in-reply-to <id>', "the messageId of that question; by default, the task's first")
    .option('-o, --output <directory>', 'where to save files; by default, the working directory')
    .hook('preAction', (command) => {
      const { task, inReplyTo } = command.opts<ConversationOptions>();
      if (inReplyTo !== undefined && !task) command.error('error: --in-reply-to requires --task');
    });
}

program
  .command('serve')
  .description('run the server')
  .action(async () => (await import('../app/serve.js')).runServer());
program
  .command('migrate')
  .description('run pending database migrations')
  .action(
    createAction(async (options) =>
      (await import('./migrate.command.js')).migrateDatabase(options),
    ),
  );
program
  .command('admin-key')
  .description('create and print an admin key, to recover access')
  .action(async () => (await import('./admin-key.command.js')).printAdminKey());

const agentsCommand = program.command('agents').description('list and manage agents');
agentsCommand
  .command('list', { isDefault: true })
  .description('list agents')
  .option('-q, --query <words>', 'filter by search terms')
  .action(createAction(listAgents));
agentsCommand
  .command('get <slug>')
  .description("show an agent's definition")
  .action(createAction(getAgent));
agentsCommand
  .command('disable <slug>')
  .description('reject new messages')
  .action(createAction(disableAgent));
agentsCommand
  .command('enable <slug>')
  .description('accept messages again')
  .action(createAction(enableAgent));
agentsCommand
  .command('delete <slug>')
  .description('delete an agent; its tasks are kept')
  .action(createAction(deleteAgent));

const tasksCommand = program.command('tasks').description("list and manage every caller's tasks");
tasksCommand
  .command('list', { isDefault: true })
  .description('list tasks, newest first')
  .option('--agent <slug>', 'filter by agent')
  .option('--state <state>', 'filter by state, such as working or failed')
  .option('--client <id>', 'filter by client')
  .option('--context <id>', 'filter by context')
  .option('--limit <count>', 'the maximum number of tasks', parsePositiveInteger, 20)
  .action(createAction(listTasks));
tasksCommand
  .command('get <id>')
  .description('show a task and its result')
  .action(createAction(getTask));
tasksCommand
  .command('watch <id>')
  .description('stream updates until a task ends or requires input')
  .action(createAction(watchTask));
tasksCommand.command('cancel <id>').description('cancel a task').action(createAction(cancelTask));
tasksCommand
  .command('retry <id>')
  .description('retry a failed task as a new task that keeps its finished steps and children')
  .option('--from-start', 'repeat the finished steps and children too')
  .action(createAction(retryTask));

const clientsCommand = program.command('clients').description('list and manage clients');
clientsCommand
  .command('list', { isDefault: true })
  .description('list clients')
  .action(createAction(listClients));
clientsCommand
  .command('create <name>')
  .description('create a client, and print its key')
  .option('--agents <slugs>', 'the agents that it may call, separated by commas, or "*"')
  .addOption(
    new Option('--role <role>', "the client's role").choices(['caller', 'operator', 'admin']),
  )
  .action(createAction(createClient));
clientsCommand
  .command('delete <id>')
  .description('delete a client and revoke its keys')
  .action(createAction(deleteClient));

addConversationCommand('send')
  .description('send a message, and wait for the result')
  .argument('[text...]', 'the message; by default, standard input')
  .option('-f, --file <path>', 'attach a file', collectValues)
  .option('-d, --data <json>', 'attach data', collectValues)
  .action(
    createAction(async (options: SendOptions, agent: string, words: string[]) =>
      (await import('./messaging/send.command.js')).sendMessage(options, agent, words),
    ),
  );
addConversationCommand('chat')
  .description('send each line of input as a message in one conversation')
  .action(
    createAction(async (options: ConversationOptions, agent: string) =>
      (await import('./messaging/chat.command.js')).runChat(options, agent),
    ),
  );

program
  .command('apply')
  .description('atomically create or replace the agents, models and MCP servers in a file')
  .requiredOption('-f, --file <path>', 'YAML or JSON; - for standard input')
  .option('--dry-run', 'show the diff without applying it')
  .action(
    createAction(async (options: ApplyOptions) =>
      (await import('./admin/configuration.command.js')).applyConfiguration(options),
    ),
  );
program
  .command('export')
  .description('print agents, models and MCP servers in the format of apply, without secrets')
  .action(
    createAction(async (options) =>
      (await import('./admin/configuration.command.js')).exportConfiguration(options),
    ),
  );
