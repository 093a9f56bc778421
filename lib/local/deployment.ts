import { isDeepStrictEqual } from 'node:util';
import { UserError } from '../../lambda/runtime/user-error';
import { ACCOUNT, arnOf, REGION } from './account';
import { type Assembly, NESTED_STACK, type Stack, type TemplateResource } from './assembly';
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

export const HTTP_API = 'AWS::ApiGatewayV2::Api';

/** An inbox gives its API the name of its bus. */
function isInboxApi({ template }: Stack, { Type, Properties }: TemplateResource): boolean {
  const isNamesake = (other: TemplateResource): boolean =>
    other.Type === 'AWS::Events::EventBus' && isDeepStrictEqual(other.Properties?.Name, Properties?.Name);
  return Type === HTTP_API && Object.values(template.Resources ?? {}).some(isNamesake);
}

/** The templates of an assembly with every intrinsic function worked out: what CloudFormation would create. */
export class Deployment {
  readonly resources: Resource[];
  /** Output values by stack name and output key. */
  readonly outputs: Map<string, Record<string, string>>;
  /** Resources and outputs that have no value in a local run, each with the reason. */
  readonly unresolved: string[] = [];
  private readonly apis: TemplateResource[];
  private readonly requestedTypes = new Set<string>();

  constructor(
    readonly assembly: Assembly,
    readonly addresses: Addresses,
  ) {
    const { stacks } = assembly;
    const declared = stacks
      .flatMap((stack) =>
        Object.entries(stack.template.Resources ?? {}).map(([logicalId, resource]) => ({ stack, logicalId, resource })),
      )
      // A macro, such as `Fn::ForEach`, stands among the resources with no type.
      .filter(({ stack, resource }) => resource.Type && this.holds(stack, resource.Condition))
      // The first API gets the port that the user chose.
      .sort((a, b) => Number(isInboxApi(b.stack, b.resource)) - Number(isInboxApi(a.stack, a.resource)));
    this.apis = declared.map(({ resource }) => resource).filter(({ Type }) => Type === HTTP_API);
    this.resources = declared.flatMap(({ stack, logicalId, resource: { Type, Properties = {}, Metadata } }) => {
      const path = ((Metadata?.['aws:cdk:path'] as string | undefined) ?? logicalId).replace(/\/Resource$/, '');
      const isRead = Type === NESTED_STACK && this.nestedStack(stack, logicalId);
      return isRead
        ? []
        : this.unlessUnresolved(path, () => ({
            ...this.idsOf(stack, logicalId),
            type: Type,
            path,
            properties: this.resolve(stack, Properties) as Record<string, unknown>,
          }));
    });
    this.outputs = new Map(
      stacks.map((stack) => {
        const entries = Object.entries(stack.template.Outputs ?? {})
          .filter(([, { Condition }]) => this.holds(stack, Condition))
          .flatMap(([key, { Value }]) =>
            this.unlessUnresolved(`the output ${key}`, () => [key, String(this.resolve(stack, Value))] as const),
          );
        return [stack.name, Object.fromEntries(entries)];
      }),
    );
  }

  ofType<Properties>(...types: string[]): Resource<Properties>[] {
    for (const type of types) this.requestedTypes.add(type);
    return this.resources.filter(({ type }) => types.includes(type)) as Resource<Properties>[];
  }

  isRequested(type: string): boolean {
    return this.requestedTypes.has(type);
  }

  /** The resources that no part of the runner has asked for. */
  leftOut(): Resource[] {
    return this.resources.filter(({ type }) => !this.isRequested(type));
  }

  private holds(stack: Stack, Condition?: string): boolean {
    return Condition === undefined || Boolean(this.resolve(stack, { Condition }));
  }

  /** An app's other resources may rest on transforms that only CloudFormation runs. They must not stop the inbox. */
  private unlessUnresolved<T>(what: string, work: () => T): T[] {
    try {
      return [work()];
    } catch (error) {
      this.unresolved.push(`${what}: ${(error as Error).message}`);
      return [];
    }
  }

  private nestedStack(parent: Stack, logicalId: string): Stack | undefined {
    return this.assembly.stacks.find(({ nestedIn }) => nestedIn?.stack === parent && nestedIn.logicalId === logicalId);
  }

  private passedToNested({ nestedIn }: Stack, parameter: string): unknown {
    if (!nestedIn) return undefined;
    const { Parameters = {} } = nestedIn.stack.template.Resources?.[nestedIn.logicalId]?.Properties ?? {};
    return this.resolve(nestedIn.stack, (Parameters as Record<string, unknown>)[parameter]);
  }

  private idsOf(stack: Stack, logicalId: string): PhysicalIds {
    const resource = stack.template.Resources?.[logicalId];
    if (!resource) throw new UserError(`it refers to ${logicalId}, which has no value in a local run`);
    const property = (name: string): string | undefined => this.resolve(stack, resource.Properties?.[name]) as string;
    const named = (by: typeof property): PhysicalIds =>
      physicalIds(resource.Type, stack.name, logicalId, by, this.addresses.aws);
    const ids = named(property);
    // CloudFormation adds the suffix that SQS demands.
    return property('FifoQueue') && !property('QueueName') ? named(() => `${ids.name}.fifo`) : ids;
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
    const passed = stack.template.Parameters?.[name] && this.passedToNested(stack, name);
    if (passed !== undefined) return passed;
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
    const nested = this.nestedStack(stack, logicalId);
    if (nested) return this.resolve(nested, nested.template.Outputs?.[name.replace(/^Outputs\./, '')]?.Value) as string;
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
