// One object: its facts, a preview, and links to it. A page is previewed as its source, and SVG only as an image.

import { html, useState } from '../libraries.js';
import { send } from '../api.js';
import { ask } from '../dialog.js';
import { bytes, count, exactTime, fileNameOf, folderOf, go, isSnapshot, link, time } from '../format.js';
import { attachment, now, presigned, session } from '../session.js';
import { Button, Card, Copyable, Facts, Field, Name, show, State, useLoad } from '../ui.js';
import { Crumbs } from './bucket.js';

const TEXT_BYTES = 128 << 10;
const IMAGE_BYTES = 64 << 20;
const METADATA = 'x-amz-meta-';
const TYPES = new Map(Object.entries({
  png: 'image/png', jpg: 'image/jpeg', jpeg: 'image/jpeg', gif: 'image/gif', webp: 'image/webp', svg: 'image/svg+xml',
  mp4: 'video/mp4', webm: 'video/webm', mp3: 'audio/mpeg', wav: 'audio/wav', flac: 'audio/flac', ogg: 'audio/ogg',
}));
const LIFETIMES = { 900: '15 minutes', 3600: '1 hour', 28_800: '8 hours', 86_400: '1 day', 604_800: '7 days' };

export const save = (href, name) => Object.assign(document.createElement('a'), { href, download: name }).click();

/** A reply to HEAD cannot say why it refuses, so a GET is asked. */
function head(bucket, key, more) {
  const request = { path: `/${bucket}/${key}`, ...more };
  return send({ ...request, method: 'HEAD' }).catch(async error => {
    await send({ ...request, method: 'GET', headers: { range: 'bytes=0-0' } });
    throw error;
  });
}

/** The browser streams it to the disk, and shows the progress. It would not say why one was refused. */
export const download = (bucket, key) => head(bucket, key).then(
  () => save(presigned(bucket, key, 3600, attachment(fileNameOf(key))), ''),
  error => ask({ title: 'It cannot be downloaded', body: html`<p><${Name} text=${error.message} /></p>` }));

function Lifetime() {
  const [seconds, setSeconds] = useState(3600);
  const outlasts = lifetime => now() / 1000 + Number(lifetime) > session.keys.expires;
  const options = Object.fromEntries(Object.entries(LIFETIMES).filter(([each]) =>
    !(session.keys.ofRole && outlasts(each))));
  return html`
    <${Field} label="Valid for" name="seconds" options=${options} value=${seconds}
      onChange=${event => setSeconds(Number(event.target.value))} />
    ${outlasts(seconds) && !session.keys.ofRole && html`<${Field} label="Your secret key" name="secretKey"
      type="password" required hint="A link that outlasts your session is signed with it. It is not sent." />`}`;
}

export const share = (bucket, key) => ask({
  title: 'Share a link', action: 'Make the link',
  body: html`<p>Anyone with the link can read <b><${Name} text=${key} /></b>, for as long as you can.</p>
    <${Lifetime} />`,
  run: async ({ seconds, secretKey }) => {
    const keys = secretKey ? { accessKey: session.keys.accessKey, secretKey } : session.keys;
    await head(bucket, key, { keys }).catch(error => {
      throw error.code === 'SignatureDoesNotMatch' ? new Error('That is not your secret key.') : error;
    });
    return html`<${Copyable} label="Link" text=${presigned(bucket, key, seconds, {}, keys)} />
      <small>It works until ${time(now() + seconds * 1000)}${keys.ofRole && ', if your role session lasts'}.</small>`;
  },
});

const remove = (bucket, key) => ask({
  title: 'Delete the object', action: 'Delete', danger: true,
  body: html`<p><b><${Name} text=${key} /></b> will be deleted. Snapshots and old versions keep their copies.</p>`,
  run: () => send({ method: 'DELETE', path: `/${bucket}/${key}` }).then(() =>
    go('files', { bucket, prefix: folderOf(key) })),
});

const noPreview = why => html`<${State} icon="file" title="No preview">${why}<//>`;

function Text({ bucket, name, size }) {
  const start = useLoad(async signal => (await send({
    method: 'GET', path: `/${bucket}/${name}`, headers: { range: `bytes=0-${TEXT_BYTES - 1}` }, signal,
  })).text());
  return show(start, text =>
    (/\0|(\ufffd[^\ufffd]{0,40}){8}/.test(text) ? noPreview('This is not text. Download it to open it.')
    : html`<pre tabindex="0">${text.slice(0, TEXT_BYTES)}</pre>
      ${size > TEXT_BYTES && html`<footer>
        <small>The first ${bytes(TEXT_BYTES)} of ${bytes(size)}.</small></footer>`}`));
}

function Preview({ bucket, name, headers }) {
  const size = Number(headers.get('content-length'));
  const type = TYPES.get(name.split('.').at(-1).toLowerCase()) ?? headers.get('content-type');
  const [source] = useState(() => presigned(bucket, name, 3600, { 'response-content-type': type }));
  const [broken, setBroken] = useState(false);
  const Tag = new Map([['image', 'img'], ['video', 'video'], ['audio', 'audio']]).get(type.split('/')[0]);
  if (!size) return noPreview('The object is empty.');
  if (!Tag) return html`<${Text} bucket=${bucket} name=${name} size=${size} />`;
  if (broken || (Tag === 'img'
    && size > IMAGE_BYTES)) return noPreview('The browser cannot show it. Download it to open it.');
  return html`<div class="media">
    <${Tag} src=${source} alt="Preview" controls onError=${() => setBroken(true)} /></div>`;
}

/** The gateway sends what is not ASCII as an RFC 2047 word. */
function decoded(value) {
  const [, base64] = /^=\?UTF-8\?B\?((?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?)\?=$/.exec(value) ?? [];
  return base64 && !/=[^=]/.test(base64)
    ? new TextDecoder().decode(Uint8Array.from(atob(base64), sign => sign.charCodeAt(0))) : value;
}

function factsOf(bucket, key, headers) {
  const size = Number(headers.get('content-length'));
  return [
    ['Address', `s3://${bucket}/${key}`], ['Size', size < 1024 ? bytes(size) : `${bytes(size)} (${count(size)} bytes)`],
    ['Modified', exactTime(headers.get('last-modified'))], ['Type', headers.get('content-type')],
    ['ETag', headers.get('etag').replaceAll('"', '')], ['Version', headers.get('x-amz-version-id')],
    ['Storage class', headers.get('x-amz-storage-class')], ['Encryption', headers.get('x-amz-server-side-encryption')],
    ['Locked until', headers.get('x-amz-object-lock-retain-until-date')],
    ...[...headers].filter(([name]) => name.startsWith(METADATA))
      .map(([name, value]) => [name.slice(METADATA.length), decoded(value)]),
  ].map(([name, value]) => [name, value && html`<${Name} text=${value} />`]);
}

export function ObjectPage({ query: { bucket, key = '' } }) {
  const object = useLoad(async signal => {
    if (!key) throw new Error('The address names no object.');
    return (await head(bucket, key, { signal })).headers;
  });
  return html`
    <${Card}>
      <header>
        <div><${Crumbs} bucket=${bucket} folder=${folderOf(key)} /><h2><${Name} text=${fileNameOf(key)} /></h2></div>
        ${object.data && html`<div class="row">
          <a class="button" href=${link('lineage', { bucket, key })}>Trace</a>
          ${!isSnapshot(bucket) && html`<${Button} onClick=${() => remove(bucket, key)}>Delete<//>`}
          <${Button} icon="share" onClick=${() => share(bucket, key)}>Share<//>
          <${Button} icon="download" kind="primary" onClick=${() => download(bucket, key)}>Download<//></div>`}
      </header>
      ${show(object, headers => html`<div class="object">
        <div><${Preview} key=${headers.get('etag')} bucket=${bucket} name=${key} headers=${headers} /></div>
        <${Facts} of=${factsOf(bucket, key, headers)} /></div>`)}
    <//>`;
}
