import { type AwsCall, awsError, type AwsReply, type Caller, type Need } from './aws-call';
import type { Deployment } from './deployment';
import { keyUse } from './key-use';
import { nameIn } from './physical-ids';

type OneOrMany = string | string[];

export interface Statement {
  readonly Effect: 'Allow' | 'Deny';
  readonly Action?: OneOrMany;
  readonly Resource?: OneOrMany;
  readonly Principal?: '*' | { Service?: OneOrMany; AWS?: OneOrMany };
  readonly Condition?: Record<string, Record<string, OneOrMany>>;
}

interface PolicyProperties {
  readonly PolicyDocument: { Statement: Statement[] };
  readonly Roles?: string[];
  readonly Queues?: string[];
}

interface RoleProperties {
  readonly Policies?: PolicyProperties[];
  readonly ManagedPolicyArns?: string[];
}

/** AWS's policies that grant nothing on the services of a local run. */
const HARMLESS_POLICY = /\/(AWSLambdaBasicExecutionRole|AWSLambdaVPCAccessExecutionRole|AWSXRayDaemonWriteAccess)$/;

const DENIAL_CODES: Record<string, string | undefined> = {
  s3: 'AccessDenied',
  sqs: 'AccessDenied',
  cloudformation: 'AccessDenied',
};

export function globMatches(patterns: OneOrMany = [], value: string, flags = ''): boolean {
  return [patterns].flat().some((pattern) => {
    const source = pattern
      .replace(/[.+^${}()|[\]\\]/g, '\\$&')
      .replaceAll('*', '.*')
      .replaceAll('?', '.');
    return new RegExp(`^${source}$`, `s${flags}`).test(value);
  });
}

/** A condition on anything that the runner does not know is false, so it grants nothing. */
function conditionsHold({ Condition = {} }: Statement, context: Record<string, string | undefined>): boolean {
  return Object.entries(Condition).every(([operator, tests]) =>
    Object.entries(tests).every(([key, wanted]) => {
      const actual = context[key.toLowerCase()];
      if (actual === undefined) return false;
      if (operator === 'StringEquals' || operator === 'Bool') return [wanted].flat().map(String).includes(actual);
      return ['ArnEquals', 'ArnLike', 'StringLike'].includes(operator) && globMatches(wanted, actual);
    }),
  );
}

function isAbout({ Principal }: Statement, caller: Caller): boolean {
  if (Principal === '*' || globMatches(Principal?.AWS, caller.arn ?? '')) return true;
  return caller.kind === 'rule' && globMatches(Principal?.Service, 'events.amazonaws.com');
}

/** Decides calls as IAM would, from the policies of the roles, queues and keys in the templates. */
export class Permissions {
  /** Roles with a policy that is not in the templates. Their calls are all allowed. */
  readonly unchecked: string[] = [];
  private readonly roleStatements = new Map<string, Statement[]>();
  /** Those of queues and keys. */
  private readonly resourceStatements: Statement[];
  private readonly keyUse: (need: Need) => Need[];
  /** The condition keys that each resource's tags give, by its ARN. */
  private readonly tags = new Map<string, Record<string, string>>();
  private readonly invokePermissions: { FunctionName: string; Principal: string; SourceArn?: string }[];

  constructor(deployment: Deployment) {
    const policies = deployment.ofType<PolicyProperties>('AWS::IAM::Policy', 'AWS::IAM::ManagedPolicy');
    for (const { name, arn, path, properties } of deployment.ofType<RoleProperties>('AWS::IAM::Role')) {
      const { Policies = [], ManagedPolicyArns: managed = [] } = properties;
      if (managed.some((policy) => !HARMLESS_POLICY.test(policy) && !policies.some(({ ref }) => ref === policy))) {
        this.unchecked.push(path);
        continue;
      }
      const attached = policies.filter(
        (policy) => policy.properties.Roles?.includes(name) || managed.includes(policy.ref),
      );
      const documents = [...Policies, ...attached.map((policy) => policy.properties)];
      this.roleStatements.set(
        arn,
        documents.flatMap(({ PolicyDocument }) => PolicyDocument.Statement),
      );
    }
    for (const { arn, properties } of deployment.resources) {
      const tags = Array.isArray(properties.Tags) ? (properties.Tags as { Key: string; Value: string }[]) : [];
      this.tags.set(
        arn,
        Object.fromEntries(tags.map(({ Key, Value }) => [`aws:resourcetag/${Key.toLowerCase()}`, Value])),
      );
    }
    const queuePolicies = deployment.ofType<PolicyProperties>('AWS::SQS::QueuePolicy');
    const keys = deployment.ofType<{ KeyPolicy?: PolicyProperties['PolicyDocument'] }>('AWS::KMS::Key');
    this.resourceStatements = [
      ...queuePolicies.flatMap(({ properties }) => properties.PolicyDocument.Statement),
      ...keys.flatMap(
        ({ arn, properties }) => properties.KeyPolicy?.Statement.map((one) => ({ ...one, Resource: arn })) ?? [],
      ),
    ];
    this.keyUse = keyUse(deployment.resources);
    this.invokePermissions = deployment
      .ofType<Permissions['invokePermissions'][number]>('AWS::Lambda::Permission')
      .map(({ properties }) => properties);
  }

  statementsOf(roleArn: string): Statement[] | undefined {
    return this.roleStatements.get(roleArn);
  }

  /** AWS's refusal, or undefined if the call may go ahead. */
  check(call: AwsCall, needs: readonly Need[]): AwsReply | undefined {
    const missing = [...needs, ...needs.flatMap(this.keyUse)].find((need) => !this.allows(call.caller, need));
    if (!missing) return undefined;
    const message = `User: ${call.caller.arn} is not authorized to perform: ${missing.action} on resource: ${missing.resources[0]}`;
    const code = DENIAL_CODES[call.service];
    return awsError(call, code ? 403 : 400, code ?? 'AccessDeniedException', message);
  }

  mayInvoke(functionName: string, principal: string, sourceArn: string): boolean {
    return this.invokePermissions.some(
      ({ FunctionName, Principal, SourceArn = '*' }) =>
        nameIn(FunctionName) === functionName && Principal === principal && globMatches(SourceArn, sourceArn),
    );
  }

  private allows(caller: Caller, { action, resources }: Need): boolean {
    const own = caller.kind === 'rule' ? [] : this.roleStatements.get(caller.arn ?? '');
    if (!own) return true;
    const context = {
      ...this.tags.get(resources[0] ?? ''),
      'aws:securetransport': 'true',
      'aws:sourcearn': caller.kind === 'rule' ? caller.arn : undefined,
      'aws:sourceaccount': caller.kind === 'rule' ? caller.arn?.split(':')[4] : undefined,
    };
    const shared = this.resourceStatements.filter((statement) => isAbout(statement, caller));
    const effects = [...own, ...shared]
      .filter((statement) => globMatches(statement.Action, action, 'i') && conditionsHold(statement, context))
      .filter((statement) => resources.some((resource) => globMatches(statement.Resource, resource)))
      .map(({ Effect }) => Effect);
    return effects.includes('Allow') && !effects.includes('Deny');
  }
}
