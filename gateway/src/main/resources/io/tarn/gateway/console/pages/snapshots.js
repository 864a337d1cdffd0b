// The dataset page: its graph, snapshots and pins.

import { html } from '../libraries.js';
import { admin, ifAllowed } from '../api.js';
import { bucketOf, bytes, count, link, shortName, time } from '../format.js';
import { Badge, Button, Card, Icon, Name, show, State, Table, useLoad } from '../ui.js';
import { Graph } from './graph.js';
import { exportManifest, more, pin, release, takeSnapshot } from './snapshot-dialogs.js';

const MOST_RELATIVES = 12;

async function familyOf(bucket, signal) {
  const origins = (await ifAllowed(admin('family', { bucket }, { signal })))?.lines ?? [];
  const all = [...new Set(origins.flatMap(origin => [bucketOf(origin.source), origin.bucket]))].filter(each =>
    each !== bucket);
  const relatives = all.slice(0, MOST_RELATIVES);
  // A relative may have been deleted, or be closed to this user.
  const lists = await Promise.allSettled(relatives.map(each => admin('list-snapshots', { bucket: each }, { signal })));
  const buckets = [bucket, ...relatives.filter((_, place) => lists[place].reason?.code !== 'NoSuchBucket')];
  return {
    buckets, origins: origins.filter(origin => buckets.includes(origin.bucket)),
    snapshots: lists.flatMap(each => each.value?.lines ?? []), leftOut: all.length - relatives.length,
  };
}

const Act = ({ by, at, reason }) => html`<${Name} text=${reason} /><small><${Name} text=${by} />, ${time(at)}</small>`;

function Pins({ bucket, may }) {
  const pins = useLoad(signal => admin('list-pins', { name: bucket }, { signal }));
  const cells = each => [
    html`<b><${Name} text=${shortName(each.snapshot)} /></b>`, html`<${Act} ...${each.pinned} />`,
    each.released ? html`<${Badge}>Released<//> <${Act} ...${each.released} />`
      : html`<${Badge} tone="good">Standing<//>${each.until && html`<small>Locked until ${time(each.until)}</small>`}`,
    !each.released && html`<${Button} kind="small" allowed=${may('tarn:ReleasePin')}
      onClick=${() => release(each)}>Release<//>`,
  ];
  return html`<${Card} title="Pins" about="Nobody can delete a pinned snapshot. This history is kept for good.">
    ${show(pins, ({ lines }) =>
      html`<${Table} columns=${['Snapshot', 'Reason', 'State', '>']} rows=${lines.toReversed()}
      cells=${cells} empty=${html`<${State} icon="pin" title="Nothing has been pinned">
        Pin the snapshot that a model was trained on.<//>`} />`)}<//>`;
}

export function Snapshots({ query, may }) {
  const bucket = bucketOf(query.bucket);
  const own = useLoad(signal => admin('list-snapshots', { bucket }, { signal }));
  const family = useLoad(signal => familyOf(bucket, signal));
  const cells = each => [
    html`<a class="entry" href=${link('files', { bucket: each.snapshot })}><${Icon} name="snapshot" />
      <${Name} text=${shortName(each.snapshot)} />${each.pins.length > 0 && html`<${Badge} tone="good">Pinned<//>`}</a>
      ${each.message && html`<small class="under"><${Name} text=${each.message} /></small>`}`,
    html`${time(each.created)}<small><${Name} text=${each.creator} /></small>`, count(each.objects), bytes(each.bytes),
    html`<${Button} kind="small" allowed=${may('tarn:PinSnapshot')} onClick=${() => pin(each)}>Pin<//>
      <${Button} kind="small" allowed=${may('tarn:GetManifest')} onClick=${() => exportManifest(each)}>Manifest<//>
      <${Button} kind="small" onClick=${() => more(each, may)}>More<//>`,
  ];
  const take = html`<${Button} kind="primary" icon="plus" allowed=${may('tarn:CreateSnapshot')}
    onClick=${() => takeSnapshot(bucket)}>Take a snapshot<//>`;
  return html`
    ${(own.data?.lines.length > 0 || family.data?.origins.length > 0) && html`<${Card} title="Snapshots and clones"
      about=${family.data?.leftOut > 0 && `${count(family.data.leftOut)} more related buckets are not drawn.`}>
      ${show(family, ({ snapshots, ...rest }) =>
        html`<${Graph} bucket=${bucket} ...${rest} snapshots=${[...own.data?.lines ?? [], ...snapshots]} />`)}<//>`}
    <${Card} title="Snapshots" about="Each is the whole bucket at one moment, and copies nothing." actions=${take}>
      ${show(own, ({ lines }) =>
        html`<${Table} columns=${['Snapshot', 'Taken', '>Objects', '>Size', '>']} cells=${cells}
        rows=${lines.toSorted((one, other) => other.id - one.id)} step=${25}
        empty=${html`<${State} icon="snapshot" title="No snapshots yet">
          Take one before you train, and you can always prove what the model saw.<//>`} />`)}<//>
    <${Pins} bucket=${bucket} may=${may} />`;
}
