import { type Command, Option } from 'commander';
import { deliveriesOf } from '../deliveries';
import { eventBody, type EventFilter, findEvent, listEvents, summarize } from '../events';
import type { Inbox } from '../inbox';
import { listSubscriptions } from '../subscriptions';
import { printableBlock, printJson, printLine, Table } from '../terminal';
import { type GlobalOptions, onInbox } from './target';

async function list(inbox: Inbox, options: EventFilter & GlobalOptions): Promise<void> {
  const table = new Table(['RECEIVED', 'STATE', 'TYPE', 'KEY']);
  let count = 0;
  for await (const events of listEvents(inbox, options)) {
    if (options.json) events.map(summarize).forEach(printJson);
    else table.print(events.map(({ receivedAt, state, type, key }) => [receivedAt, state, type, key]));
    count += events.length;
  }
  if (count === 0 && !options.json) printLine('No events.');
}

async function show(inbox: Inbox, { json }: GlobalOptions, key: string): Promise<void> {
  const [event, subscriptions] = await Promise.all([findEvent(inbox, key), listSubscriptions(inbox)]);
  const deliveries = await deliveriesOf(event, subscriptions);
  const { provider, headers, publishedAt } = event;
  const fields = { ...summarize(event), provider, publishedAt };
  if (json) return printJson({ ...fields, headers, deliveries });

  new Table().print([...Object.entries(fields), ...Object.entries(headers)].filter(([, value]) => value !== undefined));
  printLine();
  new Table(['SUBSCRIPTION', 'STATE', 'ATTEMPTS', 'LAST ERROR']).print(
    deliveries.map(({ subscription, state, attempts, error }) => [subscription, state, attempts, error]),
  );
}

async function body(inbox: Inbox, { json }: GlobalOptions, key: string): Promise<void> {
  const event = await findEvent(inbox, key);
  const bytes = Buffer.from(await eventBody(inbox, event));
  if (json) printJson({ key: event.key, base64: bytes.toString('base64') });
  else process.stdout.write(process.stdout.isTTY ? `${printableBlock(bytes.toString())}\n` : bytes);
}

export function addEventsCommands(program: Command): void {
  const events = program.command('events').description('look at stored events');
  events
    .command('list')
    .description('list events, newest first')
    .option('--source <name>', 'only those of this source')
    .option('--type <type>', 'only those of this type or its subtypes; a final * makes it a prefix')
    .addOption(new Option('--state <state>', 'only those in this state').choices(['pending', 'published', 'failed']))
    .action(onInbox(list));
  events
    .command('show')
    .description('tell what happened to an event, for each subscription')
    .argument('<key>', "the event's key, or the provider's ID")
    .action(onInbox(show));
  events
    .command('body')
    .description('write the stored bytes to standard output')
    .argument('<key>', "the event's key, or the provider's ID")
    .action(onInbox(body));
}
