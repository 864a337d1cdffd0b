// Floors and ceilings for buckets, users and roles.

import { html, useState } from '../libraries.js';
import { admin } from '../api.js';
import { ask } from '../dialog.js';
import { bytes, count } from '../format.js';
import { Badge, Button, Card, Field, Heading, Name, show, State, Table, useLoad } from '../ui.js';

const MIB = 1 << 20;
const KINDS = { bucket: 'A bucket', user: 'A user', role: 'A role' };
const LIMITS = [
  { field: 'minBandwidth', title: 'Bandwidth floor', unit: 'MiB/s', scale: MIB, format: bytes },
  { field: 'maxBandwidth', title: 'Bandwidth ceiling', unit: 'MiB/s', scale: MIB, format: bytes },
  { field: 'minIops', title: 'Request floor', unit: 'a second', scale: 1, format: count },
  { field: 'maxIops', title: 'Request ceiling', unit: 'a second', scale: 1, format: count },
];

const Inputs = ({ policy, suffix }) => html`<div class="pair">${LIMITS.map(({ field, title, unit, scale }) => html`
  <${Field} label="${title}, ${unit}" name=${field + suffix} type="number" min=${1 / MIB} step="any" placeholder="None"
    initial=${policy[field + suffix] && policy[field + suffix] / scale} />`)}</div>`;

function Form({ policy }) {
  const [kind, setKind] = useState(policy.kind ?? 'bucket');
  return html`
    ${!policy.name && html`<div class="pair">
      <${Field} label="For" name="kind" options=${KINDS} onChange=${event => setKind(event.target.value)} />
      <${Field} label="Name" name="name" required /></div>`}
    <${Inputs} policy=${policy} suffix="" />
    ${kind === 'bucket' && html`<details open=${LIMITS.some(({ field }) => policy[field + 'PerTib'])}>
      <summary>For each TiB stored, so that it grows with the dataset</summary>
        <${Inputs} policy=${policy} suffix="PerTib" /></details>`}`;
}

const edit = policy => ask({
  title: policy.name ? `QoS of ${policy.name}` : 'New QoS policy', action: 'Save',
    body: html`<${Form} policy=${policy} />`,
  run: ({ kind = policy.kind, name = policy.name, ...typed }) => admin('set-qos', {
    [kind]: name,
    ...Object.fromEntries(LIMITS.flatMap(({ field, scale }) =>
      [field, field + 'PerTib'].filter(each => typed[each]).map(each => [each, Math.ceil(typed[each] * scale)]))),
  }),
});

const remove = ({ kind, name }) => ask({
  title: `Remove the QoS of ${name}`, action: 'Remove', danger: true,
  body: html`<p>It then gets a fair share, with no floor and no ceiling.</p>`, run: () =>
    admin('remove-qos', { [kind]: name }),
});

export function Qos({ may }) {
  const policies = useLoad(signal => admin('list-qos', {}, { signal }));
  const cells = policy => [
    html`<b><${Name} text=${policy.name} /></b> <${Badge}>${policy.kind}<//>`,
    ...LIMITS.map(({ field, format }) => html`
      ${policy.effective[field] ? format(policy.effective[field]) + '/s' : html`<span class="quiet">–</span>`}
      ${policy[field + 'PerTib'] && html`<small>${format(policy[field + 'PerTib'])}/s a TiB</small>`}`),
    html`<${Button} kind="small" allowed=${may('tarn:PutQos')} onClick=${() => edit(policy)}>Edit<//>
      <${Button} kind="small" allowed=${may('tarn:DeleteQos')} onClick=${() => remove(policy)}>Remove<//>`,
  ];
  return html`
    <${Heading} title="Quality of service"
      about="A floor holds whatever the neighbours do. A ceiling slows, and never refuses.">
      <${Button} kind="primary" icon="plus" allowed=${may('tarn:PutQos')} onClick=${() => edit({})}>New policy<//><//>
    <${Card}>${show(policies, ({ lines }) => html`<${Table} rows=${lines} cells=${cells}
      columns=${['Tenant', ...LIMITS.map(limit => '>' + limit.title), '>']}
      empty=${html`<${State} icon="qos" title="Everyone shares fairly">
        Give production training a floor, or a noisy pipeline a ceiling.<//>`} />`)}<//>`;
}
