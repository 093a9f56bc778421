import { createHash } from 'node:crypto';

/** A partition takes 1,000 writes a second. Never lower this: the items in the shards that go would not be counted. */
const SHARDS = 16;

/** Depends on the event alone, so that a repeat lands on the item that is already there. */
export function partitionOf(day: string, key: string): string {
  return `${day}/${createHash('sha256').update(key).digest().readUInt32BE() % SHARDS}`;
}

export function partitionsOf(day: string): string[] {
  return Array.from({ length: SHARDS }, (_, shard) => `${day}/${shard}`);
}
