import { Command } from 'commander';
import { addEventsCommands } from './events-commands';
import { addSendCommand } from './send-command';
import { addGlobalOptions } from './target';

/** Every command but `dev`, which needs the local runner. */
export function createProgram(): Command {
  const program = new Command('webhook-inbox')
    .description('Run a webhook inbox on this machine, and operate one on AWS.')
    .configureHelp({ showGlobalOptions: true });
  addGlobalOptions(program);
  addSendCommand(program);
  addEventsCommands(program);
  return program;
}
