import { type ProviderDefinition, SAMPLE_SECONDS } from '../definition';
import { hmacScheme } from '../schemes/hmac';

export const intercom = (): ProviderDefinition => ({
  scheme: hmacScheme({ signature: { header: 'x-hub-signature', prefix: 'sha1=' }, algorithm: 'sha1' }),
  id: [{ body: 'id' }],
  type: [{ body: 'topic' }],
  methods: ['HEAD'],
  isProbe: ({ method }) => method === 'HEAD',
  sample: (unique) => ({
    body: {
      type: 'notification_event',
      id: `notif_${unique}`,
      topic: 'conversation.user.created',
      created_at: SAMPLE_SECONDS,
      data: { item: { id: '1' } },
    },
  }),
});
