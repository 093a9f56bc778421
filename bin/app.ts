import { App, Stack, Validations } from 'aws-cdk-lib';
import { AwsSolutionsChecks } from 'cdk-nag';
import { Provider, WebhookInbox } from '../lib';

const app = new App();
const inbox = new WebhookInbox(new Stack(app, 'WebhookInbox'), 'Webhooks');
inbox.addSource('stripe', { provider: Provider.stripe() });
inbox.addSource('github', { provider: Provider.github() });
inbox.addSource('standard', { provider: Provider.standardWebhooks() });
inbox.addSubscription('everything');
Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
