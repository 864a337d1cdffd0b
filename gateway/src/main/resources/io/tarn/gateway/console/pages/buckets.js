// The buckets that the user may list.

import { html, useState } from '../libraries.js';
import { admin, ifAllowed, send } from '../api.js';
import { ask } from '../dialog.js';
import { bytes, count, go, link } from '../format.js';
import { Button, Card, Field, Heading, Icon, Meter, show, State, Table, useLoad } from '../ui.js';

export const NewBucketName = ({ label }) => html`<${Field} label=${label} name="bucket" required
  pattern="[a-z0-9][a-z0-9.\\-]{1,61}[a-z0-9]" hint="3 to 63 lower-case letters, digits, dots and hyphens." />`;

const create = () => ask({
  title: 'New bucket', action: 'Create', body: html`<${NewBucketName} label="Name" />`,
  run: ({ bucket }) => send({ method: 'PUT', path: `/${bucket}` }).then(() => go('files', { bucket })),
});

const open = () => ask({
  title: 'Open a path', action: 'Open',
  body: html`<${Field} label="Bucket and folder" name="path" placeholder="s3://data/reviews/" required
    pattern="(s3://)?[^\\/]+(/.*)?" hint="For a bucket in which you may list only some folders." />`,
  run: ({ path }) => {
    const [, bucket, prefix] = /^(?:s3:\/\/)?([^/]*)\/?(.*)/.exec(path);
    go('files', { bucket, prefix });
  },
});

export function Buckets() {
  const buckets = useLoad(signal => admin('own-buckets', {}, { signal }));
  const usages = useLoad(signal => ifAllowed(admin('bucket-usage', {}, { signal })));
  const [filter, setFilter] = useState('');
  const usageOf = new Map(usages.data?.lines.map(line => [line.bucket, line]));
  const cells = ({ bucket }) => {
    const usage = usageOf.get(bucket);
    return [
      html`<a class="entry" href=${link('files', { bucket })}><${Icon} name="bucket" />${bucket}</a>`,
      usage?.maxBytes !== undefined ? html`<${Meter} part=${usage.bytes} whole=${usage.maxBytes} label="Quota used" />
        <small>${bytes(usage.maxBytes)}</small>` : html`<span class="quiet">${usage ? 'None' : '–'}</span>`,
      usage ? count(usage.currentObjects) : '–', usage ? bytes(usage.bytes) : '–',
      html`<a href=${link('snapshots', { bucket })}>Snapshots</a>`,
    ];
  };
  return html`
    <${Heading} title="Buckets" about="Every bucket is a dataset that you can snapshot, clone and trace.">
      <${Button} onClick=${open}>Open a path<//>
        <${Button} kind="primary" icon="plus" onClick=${create}>New bucket<//><//>
    <${Card}>
      <header><input type="search" aria-label="Filter by name" placeholder="Filter by name"
        onInput=${event => setFilter(event.target.value)} /></header>
      ${show(buckets, ({ lines }) =>
        html`<${Table} columns=${['Name', 'Size quota', '>Objects', '>Size', '>']} cells=${cells}
        rows=${lines.filter(line => line.bucket.includes(filter))}
        empty=${filter ? html`<${State} icon="bucket" title="No bucket matches" />`
          : html`<${State} icon="bucket" title="No buckets to show">
            Make one. Or, if you were given a folder in someone's bucket, open its path.<//>`} />`)}
    <//>`;
}
