import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ACCOUNT, REGION } from './account';

export interface TemplateResource {
  readonly Type: string;
  readonly Condition?: string;
  readonly Properties?: Record<string, unknown>;
  readonly Metadata?: Record<string, unknown>;
}

export interface Template {
  readonly Resources?: Record<string, TemplateResource>;
  readonly Outputs?: Record<string, { Value: unknown; Export?: { Name: unknown } }>;
  readonly Parameters?: Record<string, { Type?: string; Default?: unknown }>;
  readonly Conditions?: Record<string, unknown>;
  readonly Mappings?: Record<string, Record<string, Record<string, unknown>>>;
}

export interface Assembly {
  readonly stacks: { readonly name: string; readonly template: Template }[];
  /** From an asset's key in the staging bucket to its folder. */
  readonly assets: Map<string, string>;
}

interface Artifact {
  readonly type: string;
  readonly environment?: string;
  readonly properties: { file: string; templateFile: string; directoryName: string; stackName?: string };
}

interface AssetManifest {
  readonly files?: Record<string, { source: { path: string }; destinations: Record<string, { objectKey: string }> }>;
}

const readJson = <T>(file: string): T => JSON.parse(readFileSync(file, 'utf8')) as T;

/** A stack that is bound to a real account has its number written into its ARNs. */
function inLocalAccount(template: string, environment = ''): string {
  const [, account = ACCOUNT, region = REGION] = /^aws:\/\/(?:(\d{12})|[^/]*)\/(?:(.*-\d)$)?/.exec(environment) ?? [];
  return template.replaceAll(account, ACCOUNT).replaceAll(`:${region}:`, `:${REGION}:`);
}

export function readAssembly(dir: string, into: Assembly = { stacks: [], assets: new Map() }): Assembly {
  const { artifacts = {} } = readJson<{ artifacts?: Record<string, Artifact> }>(join(dir, 'manifest.json'));
  for (const [id, { type, environment, properties }] of Object.entries(artifacts)) {
    if (type === 'aws:cloudformation:stack') {
      const text = inLocalAccount(readFileSync(join(dir, properties.templateFile), 'utf8'), environment);
      into.stacks.push({ name: properties.stackName ?? id, template: JSON.parse(text) as Template });
    } else if (type === 'cdk:asset-manifest') {
      const { files = {} } = readJson<AssetManifest>(join(dir, properties.file));
      for (const { source, destinations } of Object.values(files)) {
        for (const { objectKey } of Object.values(destinations)) into.assets.set(objectKey, resolve(dir, source.path));
      }
    } else if (type === 'cdk:cloud-assembly') {
      readAssembly(join(dir, properties.directoryName), into);
    }
  }
  return into;
}
