import type { Command } from 'commander';
import { type Inbox, openInbox } from '../inbox';
import { findLocalRun } from '../local-run-file';
import { UserError } from '../../../lambda/runtime/user-error';

export interface GlobalOptions {
  readonly stack?: string;
  readonly local?: boolean;
  readonly inbox?: string;
  readonly profile?: string;
  readonly region?: string;
  readonly json?: boolean;
  readonly yes?: boolean;
}

export function addGlobalOptions(program: Command): void {
  program
    .option('--stack <name>', 'address a deployed stack')
    .option('--local', 'address the local run started from this folder')
    .option('--inbox <id>', "the inbox's construct ID, where there are several")
    .option('--profile <name>', 'the AWS profile to use')
    .option('--region <name>', "the stack's AWS region")
    .option('--json', 'print one JSON object a line')
    .option('-y, --yes', 'do not ask before bulk or destructive work');
}

export function openTarget({ stack, local, inbox, profile, region }: GlobalOptions): Promise<Inbox> {
  if (!stack && !local)
    throw new UserError('Say which inbox: --local for the local run, or --stack NAME for a deployed one.');
  return openInbox(local ? findLocalRun(process.cwd()) : { profile, region }, stack, inbox);
}

/** An unset shell variable gives empty text, which as a filter would choose everything. */
function refuseEmpty(options: object, args: readonly unknown[]): void {
  const [name] = Object.entries(options).find(([, value]) => value === '') ?? [];
  if (name) throw new UserError(`--${name} is empty. Give it a value, or leave it out.`);
  if (args.flat().includes('')) throw new UserError('An argument is empty. Give it a value, or leave it out.');
}

/** Wraps a command's action: opens the inbox, and passes it with the options and then the arguments. */
export function onInbox<Options, Args extends unknown[]>(
  action: (inbox: Inbox, options: Options & GlobalOptions, ...args: Args) => Promise<void>,
): (this: Command) => Promise<void> {
  return async function (this: Command) {
    const options = this.optsWithGlobals<Options & GlobalOptions & Record<string, unknown>>();
    refuseEmpty(options, this.processedArgs);
    await action(await openTarget(options), options, ...(this.processedArgs as Args));
  };
}
