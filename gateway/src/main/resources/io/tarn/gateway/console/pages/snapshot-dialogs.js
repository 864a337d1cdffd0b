// What can be done to a snapshot, in words for someone who has never seen the commands.

import { html, useState } from '../libraries.js';
import { admin, ifAllowed } from '../api.js';
import { ask } from '../dialog.js';
import { bucketOf, bytes, counted, go, shortName } from '../format.js';
import { Button, Copyable, Field } from '../ui.js';
import { NewBucketName } from './buckets.js';
import { save } from './object.js';

const LINES_A_BLOB = 10_000;

export const takeSnapshot = bucket => ask({
  title: 'Take a snapshot', action: 'Take it',
  body: html`<${Field} label="Name" name="snapshot" required placeholder="v1"
      hint="Lower-case letters, digits and hyphens. Any S3 tool can then read ${bucket}--snap-NAME." />
    <${Field} label="Message" name="message" placeholder="What is in it?" />`,
  run: fields => admin('create-snapshot', { bucket, ...fields }),
});

function Lock() {
  const [locked, setLocked] = useState(false);
  return html`
    <${Field} label="Lock until (optional)" name="until" type="date"
      onInput=${event => setLocked(event.target.value !== '')}
      hint="Until that day begins in UTC, nobody can release the pin." />
    ${locked && html`<${Field} type="checkbox" required label="I understand that not even root can undo this." />`}`;
}

export const pin = ({ snapshot }) => ask({
  title: `Pin ${shortName(snapshot)}`, action: 'Pin',
  body: html`<p>While the pin stands, nobody can delete this snapshot.</p>
    <${Field} label="Reason" name="reason" required placeholder="Training set of…" /><${Lock} />`,
  run: ({ reason, until }) => admin('pin', { snapshot, reason, until: until || undefined }),
});

export const release = each => ask({
  title: `Release the pin on ${shortName(each.snapshot)}`, action: 'Release',
  body: html`<p>With no pin left, the snapshot can be deleted.</p><${Field} label="Reason" name="reason" required />`,
  run: ({ reason }) => admin('release', { snapshot: each.snapshot, pin: each.pin, reason }),
});

/** Lines pass into Blobs, which the browser keeps outside the page and may spill to disk. Only a whole one is saved. */
async function saveManifest(snapshot, options) {
  const blobs = [];
  const lines = [];
  const flush = () => blobs.push(new Blob(lines.splice(0)));
  const onLine = ({ text }) => lines.push(text + '\n') === LINES_A_BLOB && flush();
  await admin('manifest', { snapshot }, { ...options, onLine });
  const closing = new Blob([...blobs.slice(-1), ...lines]);
  flush();
  const address = URL.createObjectURL(new Blob(blobs, { type: 'application/octet-stream' }));
  save(address, `${snapshot}.manifest`);
  setTimeout(() => URL.revokeObjectURL(address), 600_000);
  return (await closing.text()).match(/^root (\w+)$/m)[1];
}

export const exportManifest = ({ snapshot, objects }) => ask({
  title: `Export the manifest of ${shortName(snapshot)}`, action: 'Export',
  body: html`<p>A file with the name, size and SHA-256 of ${counted(objects,
    'object')}, signed by the store. With it, an
    auditor can check a copy of the data with no server. The first export reads every byte.</p>`,
  run: async (_, options) => {
    const root = await saveManifest(snapshot, options);
    const signer = await ifAllowed(admin('public-key'));
    return html`<p class="notice good">Your browser is saving ${snapshot}.manifest. Keep it outside this store.</p>
      <${Copyable} label="Root digest" text=${root} />
      ${signer && html`<${Copyable} label="The store's public key" text=${signer.publicKey} />`}`;
  },
});

const clone = ({ snapshot }) => ask({
  title: `Clone ${shortName(snapshot)}`, action: 'Clone',
    body: html`<${NewBucketName} label="Name of the new bucket" />`,
  run: ({ bucket }) => admin('clone', { source: snapshot, bucket }).then(() => go('snapshots', { bucket })),
});

const restore = ({ snapshot }) => ask({
  title: `Restore ${shortName(snapshot)}`, action: 'Restore', danger: true,
  body: html`<p>${bucketOf(snapshot)} goes back to this snapshot. Its present state is first kept as another.</p>
    <${Field} label="Only keys that start with (optional)" name="prefix" />`,
  run: async ({ prefix }) => {
    const { previous } = await admin('restore', { bucket: bucketOf(snapshot), snapshot, prefix });
    return html`<p class="notice good">Restored. To undo it, restore ${shortName(previous)}.</p>`;
  },
});

const remove = ({ snapshot, bytesFreed }) => ask({
  title: `Delete ${shortName(snapshot)}`, action: 'Delete', danger: true,
  body: html`<p>This frees ${bytes(bytesFreed)}, and cannot be undone.</p>`,
  run: () => admin('delete-snapshot', { snapshot }),
});

export function more(each, may) {
  const open = page => () => go(page, { bucket: each.snapshot });
  const choices = [
    ['Compare', 'What has changed since?', open('compare')],
    ['Trace', 'Which models were made from it?', open('lineage')],
    ['Cache', 'Bring it close to the GPUs.', open('residency')],
    ['Clone', 'Start a writable bucket from it.', clone, 'tarn:Clone'],
    ['Restore', 'Put the bucket back as it was.', restore, 'tarn:Restore'],
    ['Delete', 'Unless it is pinned, or a model cites it.', remove, 'tarn:DeleteSnapshot'],
  ];
  ask({
    title: shortName(each.snapshot),
    body: html`<div class="choices">${choices.map(([name, about, act, needs]) => html`
      <${Button} allowed=${!needs || may(needs)} onClick=${() => act(each)}><b>${name}</b><small>
        ${about}</small><//>`)}</div>`,
  });
}
