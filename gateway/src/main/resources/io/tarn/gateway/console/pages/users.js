// Users, and each one's access keys.

import { html } from '../libraries.js';
import { admin, all, iam, textOf } from '../api.js';
import { ask } from '../dialog.js';
import { link, time } from '../format.js';
import { Badge, Button, Card, Copyable, Field, Heading, Icon, Name, show, State, Table, useLoad } from '../ui.js';
import { Policies } from './policies.js';

const PRESETS = {
  trainer: 'Trainer: reads, and warms the cache',
  pipeline: 'Pipeline: writes, and takes snapshots',
  governance: 'Governance: reads, pins, and exports manifests',
};

const issued = (accessKey, secretKey) => html`<p class="notice">Copy the secret key now. It is never shown again.</p>
  <${Copyable} label="Access key" text=${accessKey} /><${Copyable} label="Secret key" text=${secretKey} />`;

const add = () => ask({
  title: 'New user', action: 'Add',
  body: html`<${Field} label="Name" name="name" required /><${Field} label="Work" name="as" options=${PRESETS} />
    <${Field} label="Buckets" name="buckets" required hint="Their names, with spaces or commas between." />`,
  run: async ({ buckets, ...fields }) => {
    const user = await admin('add-user', { ...fields, buckets: buckets.split(/[\s,]+/).filter(Boolean) });
    return issued(user.accessKey, user.secretKey);
  },
});

const remove = name => ask({
  title: `Remove ${name}`, action: 'Remove', danger: true,
  body: html`<p>Their keys, sessions and share links stop working at once. Their objects stay.</p>`,
  run: () => admin('remove-user', { name }),
});

function Keys({ UserName }) {
  const keys = useLoad(() => iam('ListAccessKeys', { UserName }), [UserName]);
  const create = () => ask({
    title: 'New access key', action: 'Create',
      body: html`<p>A user can have two, so that one can replace the other.</p>`,
    run: async () => {
      const key = await iam('CreateAccessKey', { UserName });
      return issued(textOf(key, 'AccessKeyId'), textOf(key, 'SecretAccessKey'));
    },
  });
  const cells = key => {
    const AccessKeyId = textOf(key, 'AccessKeyId');
    const active = textOf(key, 'Status') === 'Active';
    const change = (action, effect, call, more) => html`<${Button} kind="small" onClick=${() => ask({
      title: `${action} the key`, action, danger: action !== 'Activate',
        body: html`<p><code>${AccessKeyId}</code> ${effect}</p>`,
      run: () => iam(call, { UserName, AccessKeyId, ...more }),
    })}>${action}<//>`;
    return [
      html`<code>${AccessKeyId}</code>`, html`<${Badge} tone=${active ? 'good' : ''}>${textOf(key, 'Status')}<//>`,
      time(textOf(key, 'CreateDate')),
      [active ? change('Deactivate', 'stops working at once, with its sessions and links.', 'UpdateAccessKey',
        { Status: 'Inactive' })
        : change('Activate', 'works again, with any of its sessions and links that are in date.', 'UpdateAccessKey',
          { Status: 'Active' }),
      change('Delete', 'stops working for good.', 'DeleteAccessKey')],
    ];
  };
  return html`
    <${Card} title="Access keys" actions=${html`<${Button} kind="primary" icon="plus" onClick=${create}>New key<//>`}>
      ${show(keys, answer => html`<${Table} columns=${['Access key', 'State', 'Created', '>']}
        rows=${all(answer, 'member')}
        cells=${cells} empty=${html`<${State} icon="lock"
          title="No keys">This user cannot sign in without one.<//>`} />`)}<//>`;
}

function UserList() {
  const users = useLoad(signal => admin('list-users', {}, { signal }));
  const badges = names => html`<div class="row">
    ${names.map(name => html`<${Badge}><${Name} text=${name} /><//>`)}</div>`;
  const cells = user => [
    html`<a class="entry" href=${link('users', { name: user.name })}><${Icon} name="user" />
      <${Name} text=${user.name} /></a>`,
    badges([...user.policies, ...user.groups.map(group => `group ${group}`)]), time(user.created), user.activeKeys,
    html`<a class="button small" href=${link('users', { name: user.name })}>Keys and policies</a>
      <${Button} kind="small" onClick=${() => remove(user.name)}>Remove<//>`,
  ];
  return html`
    <${Heading} title="Users" about="For roles and groups, use any AWS IAM tool.">
      <${Button} kind="primary" icon="plus" onClick=${add}>New user<//><//>
    <${Card}>${show(users, data => html`<${Table} columns=${['Name', 'Policies', 'Created', '>Active keys', '>']}
      rows=${data.users} cells=${cells} empty=${html`<${State} icon="user" title="Only root has keys">
        Give each person and pipeline their own, so that the audit trail can tell them apart.<//>`} />`)}<//>`;
}

export const Users = ({ query: { name } }) => (!name ? html`<${UserList} />` : html`
  <${Heading} title=${html`<a class="quiet" href=${link('users')}>Users</a><span class="slash">/</span>
    <${Name} text=${name} />`} />
  <${Keys} UserName=${name} /><${Policies} UserName=${name} />`);
