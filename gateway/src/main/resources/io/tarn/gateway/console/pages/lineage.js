// What a bucket, snapshot or object was made from, and what was made from it.

import { html } from '../libraries.js';
import { admin } from '../api.js';
import { count, go, link, time } from '../format.js';
import { Badge, Card, Field, Icon, Name, show, State, submitted, Table, useLoad } from '../ui.js';

const MOST_LINES = 2000;
const VERSIONS = { same: 'These very bytes', other: 'Another version', unknown: 'Unknown: the snapshot is gone' };

const Place = ({ bucket }) => html`<a href=${link('files', { bucket })}><${Name} text=${bucket} /></a>`;

const Origin = ({ bucket, prefix, how, source, at }) => html`<li>
  <${Place} bucket=${bucket} />
    ${prefix && html`/<${Name} text=${prefix} />`} was ${how} from <${Place} bucket=${source} />
  <small>${time(at)}</small></li>`;

const Input = ({ snapshot, deleted, origins }) => html`
  <li>Made from <${Place} bucket=${snapshot} /> ${deleted && html`<${Badge} tone="bad">Deleted<//>`}</li>
  ${origins.map(origin => html`<${Origin} ...${origin} />`)}`;

export function Lineage({ query: { bucket, key } }) {
  const lineage = useLoad(signal => admin('lineage', { name: bucket, key }, { most: MOST_LINES, signal }));
  const cells = use => [
    html`<a class="entry" href=${link('object', { bucket: use.bucket, key: use.key })}><${Icon} name="file" />
      <${Name} text="${use.bucket}/${use.key}" /></a>`,
    html`<${Place} bucket=${use.snapshot} />`, ...key ? [VERSIONS[use.version]] : [],
  ];
  return html`
    <form class="card filters" onSubmit=${submitted(values => go('lineage', { bucket, ...values }))}>
      <${Field} label="Object" name="key" initial=${key}
        placeholder="A key, even a deleted one. Empty for the whole dataset" />
      <button class="primary">Trace</button>
    </form>
    ${show(lineage, ({ lines, cut }) => {
      const sources = lines.filter(line => line.type !== 'use');
      return html`
        <${Card} title="Made from">${sources.length
          ? html`<ol class="trail">${sources.map(line =>
            html`<${line.type === 'input' ? Input : Origin} ...${line} />`)}</ol>`
          : html`<${State} icon="lineage" title="No source is recorded">
            ${key ? 'It was written without the metadata tarn-inputs.'
              : 'It was neither cloned nor restored.'}<//>`}<//>
        <${Card} title="Used by" about=${cut ? `The first ${count(MOST_LINES)}.` : 'As far as you may read them.'}>
          <${Table} columns=${['Object', 'Through', ...key ? ['Which saw'] : []]} cells=${cells}
            rows=${lines.filter(line => line.type === 'use')}
            empty=${html`<${State} icon="lineage" title="Nothing cites it">
              A model shows here once it is written with the metadata <code>tarn-inputs: SNAPSHOT</code>.<//>`} /><//>`;
    })}`;
}
