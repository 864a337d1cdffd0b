// The queue of uploads, and its tray. A file goes from the disk to the socket in parts, so its size does not matter.

import { html, useState } from './libraries.js';
import { refusal, send, textOf, unreachable, xml } from './api.js';
import { bytes, counted, sum } from './format.js';
import { signed } from './session.js';
import { Button, Meter, Name, refresh, useEvent } from './ui.js';

const PART_BYTES = 16 << 20;
const MAX_PARTS = 10_000;
// A browser opens six connections to a host, and the pages need some.
const FILES_AT_ONCE = 2;
const PARTS_AT_ONCE = 2;
const ATTEMPTS = 5;
const ROWS = 50;

let uploads = [];
const inState = (...states) => uploads.filter(upload => states.includes(upload.state));
const changed = () => dispatchEvent(new Event('uploads'));

/** Takes pairs of a File and its key. */
export function enqueue(bucket, files) {
  uploads = uploads.concat(files.map(([file, key]) => ({ bucket, key, file, state: 'waiting', sentBytes: 0 })));
  advance();
}

export function dropUploads() {
  uploads.forEach(upload => upload.control?.abort());
  uploads = [];
  changed();
}

addEventListener('beforeunload', event => inState('waiting', 'sending').length && event.preventDefault());

function restart(chosen, replace) {
  chosen.forEach(upload => Object.assign(upload,
    { state: 'waiting', sentBytes: 0, replace: replace || upload.replace }));
  advance();
}

function advance() {
  for (const upload of inState('waiting').slice(0, FILES_AT_ONCE - inState('sending').length)) {
    Object.assign(upload, { state: 'sending', control: new AbortController() });
    store(upload).then(state => ({ state }), error => ({ state: 'failed', error })).then(outcome => {
      Object.assign(upload, outcome);
      advance();
      if (!inState('sending').length) refresh();
    });
  }
  changed();
}

async function store(upload) {
  const { file, control: { signal } } = upload;
  const path = `/${upload.bucket}/${upload.key}`;
  const headers = { 'content-type': file.type || 'application/octet-stream' };
  // One who may write but not read cannot be told.
  const absent = error => (error.status === 404 || error.status === 403 ? false : Promise.reject(error));
  if (!upload.replace && await send({ method: 'HEAD', path, signal }).catch(absent)) return 'exists';
  if (file.size <= PART_BYTES) await put(upload, { path, headers, body: file });
  else await putInParts(upload, path, headers);
  return 'done';
}

async function putInParts(upload, path, headers) {
  const { file, control } = upload;
  const partBytes = Math.max(PART_BYTES, Math.ceil(file.size / MAX_PARTS));
  const uploadId = textOf(await xml({ method: 'POST', path, query: { uploads: '' }, headers }), 'UploadId');
  const parts = [];
  let taken = 0;
  async function work() {
    for (let place; (place = taken++) * partBytes < file.size;) {
      const body = file.slice(place * partBytes, (place + 1) * partBytes);
      const etag = await put(upload, { path, query: { uploadId, partNumber: place + 1 }, body });
      parts[place] = `<Part><PartNumber>${place + 1}</PartNumber><ETag>${etag}</ETag></Part>`;
    }
  }
  try {
    await Promise.all(Array.from({ length: PARTS_AT_ONCE }, work));
    const body = `<CompleteMultipartUpload>${parts.join('')}</CompleteMultipartUpload>`;
    await patiently(() => xml({ method: 'POST', path, query: { uploadId }, body }));
  } catch (error) {
    control.abort();
    // The first failure is the one to report.
    await send({ method: 'DELETE', path, query: { uploadId } }).catch(() => {});
    throw error;
  }
}

async function patiently(attempt) {
  for (let attempts = 1; ; attempts++) {
    try {
      return await attempt();
    } catch (error) {
      if (attempts === ATTEMPTS || ![0, 500, 502, 503, 504].includes(error.status)) throw error;
      await new Promise(resolve => setTimeout(resolve, 500 * 2 ** attempts));
    }
  }
}

/** Resolves to the ETag. Only XMLHttpRequest reports an upload's progress. */
const put = (upload, request) => patiently(() => new Promise((resolve, reject) => {
  const { signal } = upload.control;
  if (signal.aborted) throw new Error('Cancelled');
  const { url, headers } = signed({ method: 'PUT', ...request });
  const call = new XMLHttpRequest();
  const abort = () => call.abort();
  let countedBytes = 0;
  const report = sentBytes => {
    upload.sentBytes += sentBytes - countedBytes;
    countedBytes = sentBytes;
    changed();
  };
  call.open('PUT', url);
  Object.entries({ ...request.headers, ...headers }).forEach(([name, value]) => call.setRequestHeader(name, value));
  call.upload.onprogress = event => report(event.loaded);
  call.onloadend = () => {
    signal.removeEventListener('abort', abort);
    report(call.status === 200 ? request.body.size : 0);
    if (call.status === 200) resolve(call.getResponseHeader('etag'));
    else if (signal.aborted) reject(new Error('Cancelled'));
    else reject(call.status ? refusal(call.status, call.responseText) : unreachable());
  };
  signal.addEventListener('abort', abort);
  call.send(request.body);
}));

function Row({ upload }) {
  const { state, file, sentBytes } = upload;
  const [note, action, act] = {
    waiting: ['Waiting'],
    sending: [`${bytes(sentBytes)} of ${bytes(file.size)}`, 'Cancel', () => upload.control.abort()],
    exists: ['An object has this name', 'Replace', () => restart([upload], true)],
    failed: [upload.error?.message, 'Retry', () => restart([upload])],
    done: [`Uploaded ${bytes(file.size)}`],
  }[state];
  return html`<li class=${state}>
    <div><${Name} text=${upload.key} /><small><${Name} text=${note} /></small>
      ${state === 'sending' && html`<${Meter} part=${sentBytes} whole=${file.size} label="Uploaded" />`}</div>
    ${action && html`<${Button} kind="small" onClick=${act}>${action}<//>`}</li>`;
}

export function Tray() {
  const [, redraw] = useState();
  useEvent('uploads', () => redraw({}));
  if (!uploads.length) return null;
  const running = inState('sending', 'waiting');
  const existing = inState('exists');
  const rows = ['sending', 'failed', 'exists', 'waiting', 'done'].flatMap(state => inState(state).slice(0, ROWS));
  return html`
    <aside class="card tray" aria-label="Uploads">
      <header>
        <div><h2 role="status">${inState('done').length} of ${counted(uploads.length, 'file')} uploaded</h2>
          ${running.length > 0 && html`<small>
            ${bytes(sum(running, each => each.file.size - each.sentBytes))} left</small>`}
        </div>
        <div class="row">
          ${existing.length > 1 && html`<${Button} kind="small"
            onClick=${() => restart(existing, true)}>Replace all<//>`}
          <${Button} kind="small" onClick=${dropUploads}>${running.length ? 'Cancel all' : 'Dismiss'}<//>
        </div>
      </header>
      <ul>${rows.slice(0, ROWS).map(upload => html`<${Row} upload=${upload} />`)}</ul>
    </aside>`;
}
