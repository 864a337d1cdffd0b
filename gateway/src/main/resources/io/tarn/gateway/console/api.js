// Calls to the S3, IAM and admin APIs. Each failure is an ApiError.

import { queryOf, session, setClock, signed, signOut } from './session.js';

const SESSION_ENDINGS = ['ExpiredToken', 'InvalidToken', 'InvalidAccessKeyId', 'InvalidClientTokenId'];

// The parser counts as a sink for Trusted Types, though its document is inert and only read as text.
const inert = window.trustedTypes?.createPolicy('xml', { createHTML: text => text });
export const parseXml = text => new DOMParser().parseFromString(inert?.createHTML(text) ?? text, 'application/xml');
export const all = (node, name) => [...node.getElementsByTagName(name)];
export const textOf = (node, name) => node.getElementsByTagName(name)[0]?.textContent;

export class ApiError extends Error {
  constructor(status, code, message) {
    super(message);
    Object.assign(this, { status, code });
  }
}

export const unreachable = () =>
  new ApiError(0, 'Unreachable', 'The gateway does not answer. Check that it runs, and that you can reach it.');

export function refusal(status, text, keys = session.keys) {
  const xml = text.startsWith('<') && parseXml(text);
  const { code, message } = text.startsWith('{') ? JSON.parse(text)
    : xml ? { code: textOf(xml, 'Code'), message: textOf(xml, 'Message') } : {};
  if (SESSION_ENDINGS.includes(code) && keys && keys === session.keys) {
    signOut(code === 'ExpiredToken' ? 'Your session has expired.' : 'Your access key is no longer active.');
  }
  return new ApiError(status, code ?? 'Failed', message ?? `The gateway answered with status ${status}.`);
}

export async function send(request) {
  const { url, headers } = signed(request);
  const { method, body, signal } = request;
  const reply = await fetch(url,
    { method, body, signal, headers: { ...request.headers, ...headers }, cache: 'no-store' })
    .catch(error => { throw signal?.aborted ? error : unreachable(); });
  setClock(reply);
  if (!reply.ok) throw refusal(reply.status, await reply.text(), request.keys);
  return reply;
}

export async function xml(request) {
  const text = await (await send(request)).text();
  const document = parseXml(text);
  if (document.documentElement.localName === 'Error') throw refusal(500, text);
  return document;
}

export const iam = (Action, parameters) => xml({
  method: 'POST', path: '/', service: 'iam', body: queryOf({ Action, Version: '2010-05-08', ...parameters }),
  headers: { 'content-type': 'application/x-www-form-urlencoded' },
});

/** One page of a listing. Keys travel escaped, since XML cannot carry every character. */
export async function list(bucket, query, signal) {
  const page = await xml({
    method: 'GET', path: `/${bucket}`, query: { 'list-type': 2, 'encoding-type': 'url', ...query }, signal,
  });
  return {
    folders: all(page, 'CommonPrefixes').map(each => decodeURIComponent(textOf(each, 'Prefix'))),
    objects: all(page, 'Contents').map(each => ({
      key: decodeURIComponent(textOf(each, 'Key')), size: Number(textOf(each, 'Size')),
      modified: textOf(each, 'LastModified'),
    })),
    next: textOf(page, 'NextContinuationToken'),
  };
}

/**
 * An admin call's answer. That of a streamed call is its summary, with `lines`: those that `onLine` did not take. After
 * `most` of them the call is dropped, and the answer is just the lines and `cut`.
 */
export async function admin(name, fields = {}, { onLine, onProgress, most = Infinity, signal, keys } = {}) {
  const reply = await send({ method: 'POST', path: `/_tarn/v1/${name}`, body: JSON.stringify(fields), signal, keys });
  if (reply.headers.get('content-type') === 'application/json') return reply.json();
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  const lines = [];
  let rest = '';
  for (let piece; !(piece = await reader.read()).done;) {
    const texts = (rest + piece.value).split('\n');
    rest = texts.pop();
    for (const line of texts.map(text => JSON.parse(text))) {
      if (line.type === 'summary') return { ...line, lines };
      if (line.type === 'error') throw new ApiError(500, line.code, line.message);
      if (line.type === 'progress') onProgress?.(line);
      else if (onLine) onLine(line);
      else if (lines.length < most) lines.push(line);
      else return reader.cancel().then(() => ({ lines, cut: true }));
    }
  }
  throw new ApiError(0, 'CutShort', 'The answer was cut short. Try again.');
}

/** For a part of a page that only some may see: null in place of a denial. */
export const ifAllowed = call => call.catch(error => {
  if (error.code === 'AccessDenied') return null;
  throw error;
});
