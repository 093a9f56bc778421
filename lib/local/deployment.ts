import { UserError } from '../../lambda/runtime/user-error';
import { ACCOUNT, arnOf, REGION } from './account';
import type { Assembly, TemplateResource } from './assembly';
import { type PhysicalIds, physicalIds } from './physical-ids';

export interface Resource<Properties = Record<string, unknown>> extends PhysicalIds {
  readonly type: string;
  /** The construct's path, for messages. */
  readonly path: string;
  readonly properties: Properties;
}

export interface Addresses {
  readonly aws: string;
  /** The URL of the nth HTTP API in the assembly. */
  readonly apis: readonly string[];
}

type Stack = Assembly['stacks'][number];

export const HTTP_API = 'AWS::ApiGatewayV2::Api';

/** The templates of an assembly with every intrinsic function worked out: what CloudFormation would create. */
export class Deployment {
  readonly resources: Resource[];
  /** Output values by stack name and output key. */
  readonly outputs: Map<string, Record<string, string>>;
  private readonly apis: TemplateResource[];
  private readonly requestedTypes = new Set<string>();

  constructor(
    readonly assembly: Assembly,
    readonly addresses: Addresses,
  ) {
    const { stacks } = assembly;
    this.apis = stacks
      .flatMap(({ template }) => Object.values(template.Resources ?? {}))
      .filter(({ Type }) => Type === HTTP_API);
    this.resources = stacks.flatMap((stack) =>
      Object.entries(stack.template.Resources ?? {})
        .filter(([, { Condition }]) => Condition === undefined || this.resolve(stack, { Condition }))
        .map(([logicalId, { Type, Properties = {}, Metadata }]) => ({
          ...this.idsOf(stack, logicalId),
          type: Type,
          path: ((Metadata?.['aws:cdk:path'] as string | undefined) ?? logicalId).replace(/\/Resource$/, ''),
          properties: this.resolve(stack, Properties) as Record<string, unknown>,
        })),
    );
    this.outputs = new Map(
      stacks.map((stack) => {
        const entries = Object.entries(stack.template.Outputs ?? {});
        return [
          stack.name,
          Object.fromEntries(entries.map(([key, { Value }]) => [key, String(this.resolve(stack, Value))])),
        ];
      }),
    );
  }

  ofType<Properties>(...types: string[]): Resource<Properties>[] {
    for (const type of types) this.requestedTypes.add(type);
    return this.resources.filter(({ type }) => types.includes(type)) as Resource<Properties>[];
  }

  /** The resources that no part of the runner has asked for. */
  leftOut(): Resource[] {
    return this.resources.filter(({ type }) => !this.requestedTypes.has(type));
  }

  private idsOf(stack: Stack, logicalId: string): PhysicalIds {
    const resource = stack.template.Resources?.[logicalId];
    if (!resource) throw new UserError(`${stack.name} refers to ${logicalId}, which has no value in a local run.`);
    const property = (name: string): string | undefined => this.resolve(stack, resource.Properties?.[name]) as string;
    return physicalIds(resource.Type, stack.name, logicalId, property, this.addresses.aws);
  }

  private ref(stack: Stack, name: string): unknown {
    const pseudo: Record<string, string | undefined> = {
      'AWS::AccountId': ACCOUNT,
      'AWS::Region': REGION,
      'AWS::Partition': 'aws',
      'AWS::URLSuffix': 'amazonaws.com',
      'AWS::StackName': stack.name,
      'AWS::StackId': arnOf('cloudformation', `stack/${stack.name}/local`),
    };
    if (name.startsWith('AWS::')) return pseudo[name];
    const parameter = stack.template.Parameters?.[name];
    if (!parameter) return this.idsOf(stack, name).ref;
    const stored = parameter.Type?.startsWith('AWS::SSM::Parameter::Value')
      ? this.storedParameter(parameter.Default)
      : undefined;
    return stored ?? parameter.Default ?? `unset-parameter-${name}`;
  }

  /** The value of a Systems Manager parameter that some stack of the assembly makes. */
  private storedParameter(name: unknown): unknown {
    for (const stack of this.assembly.stacks) {
      const parameters = Object.values(stack.template.Resources ?? {}).filter(
        ({ Type }) => Type === 'AWS::SSM::Parameter',
      );
      const found = parameters.find(({ Properties }) => Properties?.Name === name);
      if (found) return this.resolve(stack, found.Properties?.Value);
    }
    return undefined;
  }

  private attribute(stack: Stack, logicalId: string, name: string): string | undefined {
    const ids = this.idsOf(stack, logicalId);
    if (name === 'ApiEndpoint')
      return this.addresses.apis[this.apis.findIndex((api) => api === stack.template.Resources?.[logicalId])];
    if (name.endsWith('Arn')) return ids.arn;
    return name.endsWith('Name') ? ids.name : ids.ref;
  }

  private output(wanted: string, matches: (stack: Stack, key: string, exportName: unknown) => boolean): unknown {
    for (const stack of this.assembly.stacks) {
      for (const [key, { Value, Export }] of Object.entries(stack.template.Outputs ?? {})) {
        if (matches(stack, key, this.resolve(stack, Export?.Name))) return this.resolve(stack, Value);
      }
    }
    return `not-in-this-app-${wanted}`;
  }

  private resolve(stack: Stack, value: unknown): unknown {
    if (Array.isArray(value))
      return value.map((item) => this.resolve(stack, item)).filter((item) => item !== undefined);
    if (typeof value !== 'object' || value === null) return value;
    const entries = Object.entries(value as Record<string, unknown>);
    const [name = '', operand] = entries[0] ?? [];
    if (entries.length === 1 && name === 'Condition' && typeof operand === 'string') {
      return this.resolve(stack, stack.template.Conditions?.[operand]);
    }
    if (entries.length === 1 && (name === 'Ref' || name.startsWith('Fn::'))) return this.evaluate(stack, name, operand);
    return Object.fromEntries(entries.map(([key, item]) => [key, this.resolve(stack, item)]));
  }

  private evaluate(stack: Stack, name: string, operand: unknown): unknown {
    if (name === 'Fn::If') {
      const [Condition, whenTrue, whenFalse] = operand as unknown[];
      return this.resolve(stack, this.resolve(stack, { Condition }) ? whenTrue : whenFalse);
    }
    const resolved = this.resolve(stack, operand);
    const operands = Array.isArray(resolved) ? (resolved as unknown[]) : [resolved];
    const [first, second, third] = operands as [string, never, never];
    switch (name) {
      case 'Ref':
        return this.ref(stack, first);
      case 'Fn::GetAtt':
        return this.attribute(stack, first, second);
      case 'Fn::Join':
        return [second].flat().join(first);
      case 'Fn::Split':
        return String(second).split(first);
      case 'Fn::Select':
        return [second].flat()[Number(first)];
      case 'Fn::Sub':
        return first.replace(/\$\{([^!}.]+)(?:\.([^}]+))?\}/g, (_, id: string, attribute?: string) =>
          String(attribute ? this.attribute(stack, id, attribute) : (second?.[id] ?? this.ref(stack, id))),
        );
      case 'Fn::FindInMap':
        return stack.template.Mappings?.[first]?.[second]?.[third];
      case 'Fn::Equals':
        return String(first) === String(second);
      case 'Fn::Not':
        return !first;
      case 'Fn::And':
        return operands.every(Boolean);
      case 'Fn::Or':
        return operands.some(Boolean);
      case 'Fn::ImportValue':
        return this.output(first, (_stack, _key, exportName) => exportName === first);
      case 'Fn::GetStackOutput': {
        const { StackName, OutputName } = resolved as { StackName: string; OutputName: string };
        return this.output(OutputName, (owner, key) => owner.name === StackName && key === OutputName);
      }
      default:
        return `unsupported-${name}`;
    }
  }
}
