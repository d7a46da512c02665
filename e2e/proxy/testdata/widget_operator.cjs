// An operator on an informer, whose cloud refuses every call with a new request id.
// Usage: node widget_operator.cjs NAMESPACE
const { randomUUID } = require('node:crypto');
const k8s = require('@kubernetes/client-node');

const config = new k8s.KubeConfig();
config.loadFromDefault();
const api = config.makeApiClient(k8s.CustomObjectsApi);
const widgets = { group: 'test.statusquo.example', version: 'v1', namespace: process.argv[2], plural: 'widgets' };

async function reconcile(widget) {
  const cause = widget.spec?.size > 10 ? 'QuotaExceeded' : 'AccessDenied';
  const body = { status: { lastError: `${cause}, request id: ${randomUUID()}` } };
  const response = await api.patchNamespacedCustomObjectStatus(
    { ...widgets, name: widget.metadata.name, body },
    k8s.setHeaderOptions('Content-Type', k8s.PatchStrategy.MergePatch),
  );
  console.log(response.status.lastError === body.status.lastError ? 'reconciled:' : 'inconsistency:', cause);
}

const path = `/apis/${widgets.group}/${widgets.version}/namespaces/${widgets.namespace}/widgets`;
const informer = k8s.makeInformer(config, path, () => api.listNamespacedCustomObject(widgets));
informer.on('add', reconcile);
informer.on('update', reconcile);
informer.start();
