// One folder, a page at a time. Opening it costs one listing, whatever it holds.

import { html, useRef, useState } from '../libraries.js';
import { list, send } from '../api.js';
import { ask } from '../dialog.js';
import { bytes, folderOf, go, isSnapshot, link, time } from '../format.js';
import { Button, Card, Field, Icon, Name, show, State, submitted, Table, useLoad } from '../ui.js';
import { enqueue } from '../uploads.js';
import { Crumbs } from './bucket.js';
import { download, share } from './object.js';

const PAGE_SIZE = 100;

/** The files in what was dropped, each with its path. */
async function filesIn(entry) {
  if (entry.isFile) return [[await new Promise((...settle) => entry.file(...settle)), entry.fullPath.slice(1)]];
  const reader = entry.createReader();
  let found = [];
  for (let batch; (batch = await new Promise((...settle) => reader.readEntries(...settle))).length;) {
    found = found.concat(...await Promise.all(batch.map(filesIn)));
  }
  return found;
}

const newFolder = (bucket, folder) => ask({
  title: 'New folder', action: 'Create', body: html`<${Field} label="Name" name="name" required />`,
  run: async ({ name }) => {
    const prefix = `${folder}${name.replace(/\/$/, '')}/`;
    await send({ method: 'PUT', path: `/${bucket}/${prefix}` });
    go('files', { bucket, prefix });
  },
});

const removeBucket = bucket => ask({
  title: `Delete ${bucket}`, action: 'Delete', danger: true,
  body: html`<p>Only a bucket with no objects, old versions or snapshots can be deleted.</p>`,
  run: () => send({ method: 'DELETE', path: `/${bucket}` }).then(() => go('buckets')),
});

function Picker({ onFiles, folders, children, ...rest }) {
  const input = useRef();
  const chosen = () => {
    onFiles([...input.current.files].map(file => [file, file.webkitRelativePath || file.name]));
    input.current.value = '';
  };
  return html`<input ref=${input} type="file" multiple hidden webkitdirectory=${folders} onChange=${chosen} />
    <${Button} onClick=${() => input.current.click()} ...${rest}>${children}<//>`;
}

export function Files({ query: { bucket, prefix = '' } }) {
  const folder = folderOf(prefix);
  const writable = !isSnapshot(bucket);
  const [tokens, setTokens] = useState([]);
  const [dragging, setDragging] = useState(false);
  const page = useLoad(signal => list(bucket,
    { prefix, delimiter: '/', 'max-keys': PAGE_SIZE, 'continuation-token': tokens.at(-1) }, signal), [tokens]);

  const upload = files => enqueue(bucket, files.map(([file, path]) => [file, folder + path]));
  const drag = event => {
    if (!writable || !event.dataTransfer.types.includes('Files')) return;
    event.preventDefault();
    setDragging(event.type === 'dragover');
    if (event.type === 'drop') {
      [...event.dataTransfer.items].flatMap(item => item.webkitGetAsEntry() ?? []).forEach(entry =>
        filesIn(entry).then(upload, error => ask({ title: 'These files cannot be read', body: error.message })));
    }
  };
  const entry = (icon, target, name) => html`<a class="entry" href=${target}><${Icon} name=${icon} />
    ${name ? html`<${Name} text=${name} />` : html`<i>this folder's marker</i>`}</a>`;
  const cells = ({ subfolder, key, size, modified }) => (subfolder
    ? [entry('folder', link('files', { bucket, prefix: subfolder }), subfolder.slice(folder.length)), '', '', '']
    : [entry('file', link('object', { bucket, key }), key.slice(folder.length)), bytes(size), time(modified), html`
      <${Button} kind="plain" icon="share" label="Share" onClick=${() => share(bucket, key)} />
      <${Button} kind="plain" icon="download" label="Download" onClick=${() => download(bucket, key)} />`]);
  const empty = prefix === folder
    ? html`<${State} icon="folder" title="Nothing is here">${writable && html`
      <p>Drop files or folders here, or choose Upload.</p>
      ${!prefix && html`<${Button} kind="small" onClick=${() => removeBucket(bucket)}>Delete the bucket<//>`}`}<//>`
    : html`<${State} icon="folder" title="No name starts so" />`;

  return html`
    <div class=${dragging ? 'dropping' : ''} onDragOver=${drag} onDragLeave=${drag} onDrop=${drag}><${Card}>
      <header>
        <${Crumbs} bucket=${bucket} folder=${folder} />
        <div class="row">
          <form role="search" onSubmit=${submitted(({ start }) => go('files', { bucket, prefix: folder + start }))}>
            <input type="search" name="start" defaultValue=${prefix.slice(folder.length)}
              aria-label="Names that start with" placeholder="Names that start with…" /></form>
          ${writable && html`
            <${Button} onClick=${() => newFolder(bucket, folder)}>New folder<//>
            <${Picker} folders onFiles=${upload}>Upload a folder<//>
            <${Picker} kind="primary" icon="upload" onFiles=${upload}>Upload<//>`}
        </div>
      </header>
      ${show(page, ({ folders, objects }) =>
        html`<${Table} columns=${['Name', '>Size', '>Modified', '>']} cells=${cells}
        rows=${[...folders.map(subfolder => ({ subfolder })), ...objects]} empty=${empty} />`)}
      ${(tokens.length > 0 || page.data?.next) && html`<footer>
        <span class="quiet" role="status">Page ${tokens.length + 1}</span>
        <div class="row">
          <button disabled=${!tokens.length} onClick=${() => setTokens(tokens.slice(0, -1))}>Previous</button>
          <button disabled=${page.data && !page.data.next}
            onClick=${() => page.data && setTokens([...tokens, page.data.next])}>Next</button>
        </div></footer>`}
    <//></div>`;
}
