// Mirrors, imports and backups of the metadata.

import { html } from '../libraries.js';
import { admin } from '../api.js';
import { ask } from '../dialog.js';
import { bytes, counted, duration, time } from '../format.js';
import { Badge, Button, Card, Heading, Name, show, State, Table, useLoad } from '../ui.js';

const backUp = () => ask({
  title: 'Back up the metadata', action: 'Back up', run: (_, options) => admin('create-backup', {}, options),
  body: html`<p>Copies names, snapshots, pins and identities, as they are now, to the capacity nodes.</p>`,
});

function mirrorCells(mirror) {
  const ends = [mirror.bucket, `${mirror.remote}: ${mirror.remoteBucket}/${mirror.prefix}`];
  if (mirror.direction === 'import') ends.reverse();
  return [
    html`<b><${Name} text=${mirror.name} /></b>`, ...ends.map(end => html`<${Name} text=${end} />`),
    html`<${Badge} tone=${mirror.error || mirror.uncopied ? 'bad' : 'accent'}>${mirror.state}<//>
      ${mirror.uncopied > 0 && html`<small>${counted(mirror.uncopied, 'object')} not copied</small>`}
      ${mirror.error && html`<small><${Name} text=${mirror.error} /></small>`}`,
    mirror.lagSeconds ? duration(mirror.lagSeconds) : '–',
  ];
}

export function Copies({ may }) {
  const mirrors = useLoad(signal => admin('list-mirrors', {}, { signal }), [], 5000);
  const backups = useLoad(signal => admin('list-backups', {}, { signal }));
  return html`
    <${Heading} title="Copies" about="What you would recover from." />
    <${Card} title="Mirrors and imports">${show(mirrors, ({ lines }) => html`
      <${Table} columns=${['Name', 'From', 'To', 'State', '>Behind by']} rows=${lines} cells=${mirrorCells}
        empty=${html`<${State} icon="copies" title="Nothing is mirrored">
          <code>tarn mirror</code> keeps a bucket copied to any other S3.<//>`} />`)}<//>
    <${Card} title="Metadata backups"
      actions=${html`<${Button} allowed=${may('tarn:CreateBackup')} onClick=${backUp}>Back up now<//>`}>
      ${show(backups, ({ lines }) => html`<${Table} columns=${['Restores to', 'On the nodes', '>Size']} rows=${lines}
        cells=${each => [time(each.time), each.nodes.join(', '), bytes(each.bytes)]}
        empty=${html`<${State} icon="copies" title="No backup yet" />`} />`)}<//>`;
}
