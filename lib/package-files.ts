import { dirname, join } from 'node:path';

/** A built file of this package, wherever the package is installed. */
export function builtFile(...path: string[]): string {
  return join(dirname(require.resolve('cdk-webhook-inbox/package.json')), 'dist', ...path);
}
