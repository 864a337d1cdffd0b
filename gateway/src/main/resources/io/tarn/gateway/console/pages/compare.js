// The diff between two snapshots or buckets.

import { html } from '../libraries.js';
import { admin } from '../api.js';
import { bucketOf, bytes, count, go, isSnapshot, link } from '../format.js';
import { Badge, Card, Field, Name, show, Stat, State, submitted, Table, useLoad } from '../ui.js';

const MOST_LINES = 2000;
const TONES = { added: 'good', changed: 'warn', removed: 'bad' };

async function diff(sides, signal) {
  const listed = await admin('diff', sides, { most: MOST_LINES, signal });
  return listed.cut ? { ...await admin('diff', { ...sides, summaryOnly: true }, { signal }), ...listed } : listed;
}

function Changes({ from, to, prefix }) {
  const changes = useLoad(signal => diff({ from, to, prefix }, signal), [from, to, prefix]);
  const cells = ({ type, key, before, after }) => [
    html`<a href=${link('object', { bucket: after ? to : from, key })}><${Name} text=${key} /></a>`,
    html`<${Badge} tone=${TONES[type]}>${type}<//>`, before ? bytes(before.size) : '–', after ? bytes(after.size) : '–',
  ];
  return show(changes, data => html`
    <div class="stats">
      <${Stat} label="Added" value=${count(data.added)} /><${Stat} label="Changed" value=${count(data.changed)} />
      <${Stat} label="Removed" value=${count(data.removed)} />
      <${Stat} label="Size" value="${data.sizeChange > 0 ? '+' : ''}${bytes(data.sizeChange)}" />
    </div>
    ${data.cut && html`<p class="notice">These are the first ${count(MOST_LINES)} changes. A prefix shows others.</p>`}
    <${Card}><${Table} columns=${['Key', 'Change', '>Before', '>After']} rows=${data.lines} cells=${cells}
      empty=${html`<${State} icon="check" title="Both hold the same objects" />`} /><//>`);
}

export function Compare({ query: { bucket, prefix = '', ...chosen } }) {
  const live = bucketOf(bucket);
  const snapshots = useLoad(signal => admin('list-snapshots', { bucket: live }, { signal }));
  return show(snapshots, ({ lines }) => {
    const names = lines.toSorted((one, other) => other.id - one.id).map(line => line.snapshot);
    const { from = isSnapshot(bucket) ? bucket : names[0], to = live } = chosen;
    return html`
      <form class="card filters" onSubmit=${submitted(values => go('compare', { bucket, ...values }))}>
        <${Field} label="From" name="from" list="sides" initial=${from} required placeholder="A snapshot or bucket" />
        <${Field} label="To" name="to" list="sides" initial=${to} required placeholder="A snapshot or bucket" />
        <${Field} label="Keys that start with" name="prefix" initial=${prefix} />
        <datalist id="sides">${[live, ...names].map(name => html`<option value=${name} />`)}</datalist>
        <button class="primary">Compare</button>
      </form>
      ${from ? html`<${Changes} from=${from} to=${to} prefix=${prefix} />`
        : html`<${State} icon="snapshot" title="Nothing to compare with yet">
          <a href=${link('snapshots', { bucket: live })}>Take a snapshot</a>, or name another bucket above.<//>`}`;
  });
}
