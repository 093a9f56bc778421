/**
 * Type filters as EventBridge matchers, or undefined if they take everything.
 * A star becomes `prefix` and not `wildcard`, of which a bus allows only 30 rules.
 */
export function typeMatchers(types: readonly string[]): (string | { prefix: string })[] | undefined {
  if (types.includes('*')) return undefined;
  return types.flatMap((type) => (type.endsWith('*') ? { prefix: type.slice(0, -1) } : [type, { prefix: `${type}.` }]));
}
