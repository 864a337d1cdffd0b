// One user's inline and attached policies.

import { html } from '../libraries.js';
import { all, iam, textOf } from '../api.js';
import { ask } from '../dialog.js';
import { Badge, Button, Card, Field, Name, show, State, Table, useLoad } from '../ui.js';

const EXAMPLE = {
  Version: '2012-10-17',
  Statement: [{ Effect: 'Allow', Action: ['tarn:CreateSnapshot'], Resource: ['arn:aws:s3:::BUCKET'] }],
};

function Document({ UserName, PolicyName }) {
  const policy = useLoad(async () => (!PolicyName ? EXAMPLE
    : JSON.parse(decodeURIComponent(textOf(await iam('GetUserPolicy', { UserName, PolicyName }), 'PolicyDocument')))));
  return show(policy, document => html`
    <${Field} label="Document" name="PolicyDocument" type="textarea" required
      initial=${JSON.stringify(document, null, 2)} />`);
}

const write = (UserName, PolicyName) => ask({
  title: PolicyName ?? 'New policy', action: 'Save',
  body: html`${!PolicyName && html`<${Field} label="Name" name="PolicyName" required
    hint="It replaces this user's policy of the same name." />`}<${Document} ...${{ UserName, PolicyName }} />`,
  run: fields => iam('PutUserPolicy', { UserName, PolicyName, ...fields }),
});

function Managed() {
  return show(useLoad(() => iam('ListPolicies', { MaxItems: 1000 })), answer => html`
    <${Field} label="Policy" name="PolicyArn" required options=${{ '': 'Choose one',
      ...Object.fromEntries(all(answer, 'member').map(each =>
        [textOf(each, 'Arn'), textOf(each, 'PolicyName')])) }} />`);
}

const attach = UserName => ask({
  title: 'Attach a policy', action: 'Attach', body: html`<${Managed} />`,
  run: fields => iam('AttachUserPolicy', { UserName, ...fields }),
});

const remove = (UserName, { PolicyName, PolicyArn }) => ask({
  title: `Remove ${PolicyName}`, action: 'Remove', danger: true,
    body: html`<p>The change applies to the next request.</p>`,
  run: () => (PolicyArn ? iam('DetachUserPolicy', { UserName, PolicyArn })
    : iam('DeleteUserPolicy', { UserName, PolicyName })),
});

export function Policies({ UserName }) {
  const policies = useLoad(async () => {
    const [inline, attached] = await Promise.all(['ListUserPolicies', 'ListAttachedUserPolicies']
      .map(async action => all(await iam(action, { UserName, MaxItems: 1000 }), 'member')));
    return [
      ...inline.map(each => ({ PolicyName: each.textContent })),
      ...attached.map(each => ({ PolicyName: textOf(each, 'PolicyName'), PolicyArn: textOf(each, 'PolicyArn') })),
    ];
  }, [UserName]);
  const cells = policy => [
    html`<b><${Name} text=${policy.PolicyName} /></b>`, html`<${Badge}>${policy.PolicyArn ? 'attached' : 'inline'}<//>`,
    html`${!policy.PolicyArn && html`<${Button} kind="small"
      onClick=${() => write(UserName, policy.PolicyName)}>Edit<//>`}
      <${Button} kind="small" onClick=${() => remove(UserName, policy)}>Remove<//>`,
  ];
  return html`
    <${Card} title="Policies" actions=${html`<${Button} onClick=${() => attach(UserName)}>Attach a policy<//>
      <${Button} icon="plus" onClick=${() => write(UserName)}>New policy<//>`}>
      ${show(policies, rows => html`<${Table} columns=${['Name', 'Kind', '>']} rows=${rows} cells=${cells}
        empty=${html`<${State} icon="lock" title="No policies of their own" />`} />`)}<//>`;
}
