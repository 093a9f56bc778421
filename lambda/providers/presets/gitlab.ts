import { DAYS, type ProviderDefinition } from '../definition';
import { anyOf } from '../schemes/any-of';
import { tokenScheme } from '../schemes/credential';
import { ID_HEADERS, v1 } from '../schemes/standard';

export const gitlab = (): ProviderDefinition => ({
  // A signing token, or the older secret token.
  scheme: anyOf(v1('base64'), tokenScheme('x-gitlab-token')),
  toleranceSeconds: 3 * DAYS,
  // Not the event's UUID, which recursive hooks share, nor the webhook's, which changes with every request.
  id: [{ header: [...ID_HEADERS, 'idempotency-key'] }],
  type: [{ body: ['object_kind', 'event_name'] }, { body: 'object_attributes.action' }],
  headers: ['x-gitlab-event', 'x-gitlab-event-uuid', 'x-gitlab-instance', 'idempotency-key'],
  sample: () => ({
    headers: { 'x-gitlab-event': 'Push Hook' },
    body: {
      object_kind: 'push',
      ref: 'refs/heads/main',
      commits: [],
      project: { id: 1, path_with_namespace: 'example/sample' },
    },
  }),
});
