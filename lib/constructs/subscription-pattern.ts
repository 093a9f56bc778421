import type * as events from 'aws-cdk-lib/aws-events';
import type { IConstruct } from 'constructs';
import { BUS_SOURCE_PREFIX } from '../../lambda/inbox/envelope';
import { typeMatchers } from '../../lambda/inbox/type-filter';
import { checkName, refuse } from './validation';

/** An event must pass every filter that is given, and any one entry of a list. */
export interface WebhookFilter {
  /**
   * Names of sources.
   * @default - every source
   */
  readonly sources?: string[];
  /**
   * Names of providers, such as `github`.
   * @default - every provider
   */
  readonly providers?: string[];
  /**
   * Event types. `invoice.*` is a prefix; `pull_request` takes that type and `pull_request.opened` too.
   * @default - every type
   */
  readonly types?: string[];
}

const MAX_PATTERN_LENGTH = 2048;

/** @internal */
export function subscriptionPattern(where: IConstruct, filter: WebhookFilter): events.EventPattern {
  const { sources, providers, types } = filter;
  for (const [prop, list] of Object.entries({ sources, providers, types })) {
    if (list !== undefined && (!Array.isArray(list) || list.length === 0)) {
      refuse(where, prop, list, 'Give a list with at least one entry, or leave the prop out to take everything.');
    }
  }
  const badType = types?.find((type) => !/^([^*]+\*?|\*)$/.test(type) || type !== type.trim());
  if (badType !== undefined) {
    refuse(where, 'an entry of types', badType, 'Give an exact type, or a prefix with one * at its end.');
  }

  const pattern = {
    source: sources?.map((name) => BUS_SOURCE_PREFIX + checkName(where, 'an entry of sources', name)) ?? [
      { prefix: BUS_SOURCE_PREFIX },
    ],
    'detail-type': types && typeMatchers(types),
    detail: providers && { provider: providers },
  };
  const { length } = JSON.stringify(pattern);
  if (length > MAX_PATTERN_LENGTH) {
    const fix = `EventBridge allows ${MAX_PATTERN_LENGTH}. Use prefixes, or split the subscription.`;
    refuse(where, "the filter's length in characters", length, fix);
  }
  const { 'detail-type': detailType, ...others } = pattern;
  return { ...others, detailType } as events.EventPattern;
}
