import { ListRulesCommand, type Rule } from '@aws-sdk/client-eventbridge';
import { compilePattern, type EventPattern } from '../../lambda/inbox/event-pattern';
import { Receipts } from '../../lambda/subscriber/receipts';
import type { RuleManifest } from '../manifest';
import type { Inbox } from './inbox';

/** A rule on the bus. A plain one has its rule's name and no receipts. */
export interface Subscription {
  readonly name: string;
  readonly ruleName: string;
  readonly tracked: boolean;
  readonly receipts?: Receipts;
  readonly matches: (envelope: unknown) => boolean;
}

function toSubscription(
  { clients }: Inbox,
  { Name = '', Description = '', EventPattern: pattern = '' }: Rule,
): Subscription {
  const manifest = Description.startsWith('{"webhookSubscription":')
    ? (JSON.parse(Description) as RuleManifest)
    : undefined;
  return {
    name: manifest?.webhookSubscription ?? Name,
    ruleName: Name,
    tracked: manifest?.tracked ?? false,
    receipts: manifest && new Receipts(clients.dynamodb, manifest.receipts),
    matches: compilePattern(JSON.parse(pattern) as EventPattern),
  };
}

/** Found from the bus's rules, so those of other stacks count. */
export async function listSubscriptions(inbox: Inbox): Promise<Subscription[]> {
  const rules: Rule[] = [];
  let NextToken: string | undefined;
  do {
    const page = await inbox.clients.events.send(
      new ListRulesCommand({ EventBusName: inbox.manifest.name, NextToken }),
    );
    rules.push(...(page.Rules ?? []));
    NextToken = page.NextToken;
  } while (NextToken);
  return rules
    .filter((rule) => rule.EventPattern && !rule.ManagedBy)
    .map((rule) => toSubscription(inbox, rule))
    .sort((a, b) => a.name.localeCompare(b.name));
}
