#!/usr/bin/env node
import { InvalidArgumentError, Option } from 'commander';
import type { DevOptions } from '../lib/local/dev';
import { createProgram } from '../lib/ops/cli/program';
import { explainError } from '../lib/ops/explain-error';
import { printableBlock } from '../lib/ops/terminal';

// The SDK's notice about its future releases is not something that a user of this command can act on.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

function parsePort(text: string): number {
  if (!/^\d+$/.test(text.trim()) || Number(text) > 65535)
    throw new InvalidArgumentError('Use a number from 0 to 65535.');
  return Number(text);
}

function addContext(pair: string, context: Record<string, string> = {}): Record<string, string> {
  const [, key, value = ''] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
  if (!key) throw new InvalidArgumentError('Use the form key=value.');
  return { ...context, [key]: value };
}

const program = createProgram();
program
  .command('dev')
  .description('run a CDK app on this machine, with no AWS account')
  .option('--app <command>', 'the command that runs the app; the one in cdk.json by default')
  .addOption(new Option('--port <number>', 'the port for webhooks').env('PORT').default(3000).argParser(parsePort))
  .option('-c, --context <key=value>', 'a context value for the app; may be repeated', addContext)
  .action(async (options: DevOptions) => {
    const { dev } = await import('../lib/local/dev.js');
    await dev(options);
  });

// As after `| head`.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

program.parseAsync().catch((error: unknown) => {
  process.stderr.write(`${printableBlock(explainError(error))}\n`);
  process.exitCode ||= 1;
});
