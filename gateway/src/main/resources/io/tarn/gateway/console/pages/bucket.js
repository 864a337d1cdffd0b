// The heading and tabs that a bucket's pages share. A snapshot is a bucket too.

import { html } from '../libraries.js';
import { admin } from '../api.js';
import { bucketOf, isSnapshot, link, shortName } from '../format.js';
import { Badge, Heading, Name, useLoad } from '../ui.js';

const TABS = { files: 'Files', snapshots: 'Snapshots', compare: 'Compare', lineage: 'Lineage', residency: 'Cache' };
const ACTIONS = ['CreateSnapshot', 'DeleteSnapshot', 'PinSnapshot', 'ReleasePin', 'GetManifest', 'Clone', 'Restore',
  'WarmCache', 'UnpinCache', 'EvictCache'].map(action => 'tarn:' + action);

export function BucketFrame({ page, query, View }) {
  const { bucket } = query;
  const live = bucketOf(bucket);
  const rights = useLoad(signal => admin('own-rights', { bucket: live, actions: ACTIONS }, { signal }), [live]);
  const may = action => rights.data?.allowed.includes(action) ?? true;
  const title = html`<a class="quiet" href=${link('buckets')}>Buckets</a><span class="slash">/</span>
    ${isSnapshot(bucket)
    ? html`<a class="quiet" href=${link('files', { bucket: live })}><${Name} text=${live} /></a>
      <span class="slash">/</span><${Name} text=${shortName(bucket)} /><${Badge} tone="accent">Read-only snapshot<//>`
    : html`<${Name} text=${bucket} />`}`;
  return html`
    <${Heading} title=${title} />
    <nav class="tabs" aria-label="Bucket">${Object.entries(TABS).map(([tab, words]) => html`
      <a href=${link(tab, { bucket: tab === 'snapshots' ? live : bucket })}
        aria-current=${tab === (page === 'object' ? 'files' : page) ? 'page' : undefined}>${words}</a>`)}</nav>
    <${View} key=${link(page, query)} query=${query} may=${may} />`;
}

/** The path down to a folder. A key's parts may be empty, or dots, and mean nothing special. */
export function Crumbs({ bucket, folder }) {
  const steps = folder.split('/').slice(0, -1);
  return html`<nav class="crumbs" aria-label="Folders">
    <a href=${link('files', { bucket })}><${Name} text=${bucket} /></a><span class="slash">/</span>
    ${steps.map((step, place) =>
      html`<a href=${link('files', { bucket, prefix: steps.slice(0, place + 1).join('/') + '/' })}>
      ${step ? html`<${Name} text=${step} />` : html`<i>no name</i>`}</a><span class="slash">/</span>`)}</nav>`;
}
