// Who is signed in, and Signature Version 4. The secret key is used once, to derive a session's secret as the gateway
// does (see ConsoleSession.java). There is no cookie, so a request that another site forges is simply unsigned.

import { sha256 } from './libraries.js';

const HOURS = 12;
const STORED = 'tarn-session-1';
const tabs = new BroadcastChannel(STORED);
let clockErrorMillis = 0;

/** `keys` is null when nobody is signed in; `farewell` then says why. */
export const session = { keys: JSON.parse(sessionStorage.getItem(STORED)), farewell: '' };

export const now = () => Date.now() + clockErrorMillis;

/** Signatures must carry the gateway's time, whatever this computer's clock says. */
export function setClock(reply) {
  const date = Date.parse(reply.headers.get('date'));
  if (date) clockErrorMillis = date - Date.now();
}

export function deriveKeys(accessKey, secretKey, innerToken) {
  const expires = Math.floor(now() / 1000) + HOURS * 3600;
  const token = `console.1.${expires}.${innerToken}`;
  return { accessKey, secretKey: sha256.hmac(secretKey, token), token, expires, ofRole: innerToken !== '' };
}

function adopt(keys, farewell = '') {
  Object.assign(session, { keys, farewell });
  if (keys) sessionStorage.setItem(STORED, JSON.stringify(keys));
  else sessionStorage.removeItem(STORED);
  dispatchEvent(new Event('session'));
}

export const signIn = keys => adopt(keys);

export function signOut(farewell) {
  tabs.postMessage({ ended: session.keys?.token, farewell });
  adopt(null, farewell);
}

// A new tab joins the session of an open one, and signing out ends it in all.
tabs.onmessage = ({ data }) => {
  if (data.wanted && session.keys) tabs.postMessage({ keys: session.keys });
  if (data.keys && !session.keys) adopt(data.keys);
  if (data.ended && data.ended === session.keys?.token) adopt(null, data.farewell);
};
if (!session.keys) tabs.postMessage({ wanted: true });

const escape = text =>
  encodeURIComponent(text).replace(/[!'()*]/g, sign => '%' + sign.charCodeAt(0).toString(16).toUpperCase());

const escapePath = path => escape(path).replaceAll('%2F', '/');

export const queryOf = values =>
  Object.keys(values).filter(name => values[name] !== undefined).sort()
    .map(name => `${escape(name)}=${escape(values[name])}`).join('&');

/** Browsers resolve "." and "..", even escaped, and proxies merge "//". Escaped slashes hide them from both. */
function urlOf(path, query) {
  const fragile = /\/\.\.?(\/|$)|\/\//.test(path);
  return location.origin + (fragile ? '/' + escape(path.slice(1)) : escapePath(path)) + (query && '?' + query);
}

function signer(keys, service) {
  const time = new Date(now()).toISOString().replace(/[-:]|\.\d+/g, '');
  const scope = `${time.slice(0, 8)}/us-east-1/${service}/aws4_request`;
  const key = scope.split('/').reduce((soFar, step) => sha256.hmac.array(soFar, step), 'AWS4' + keys.secretKey);
  const sign = (method, path, query, headers, bodyHash) => {
    const names = Object.keys(headers).sort();
    const lines = names.map(name => `${name}:${headers[name]}\n`).join('');
    const request = [method, escapePath(path), query, lines, names.join(';'), bodyHash].join('\n');
    return sha256.hmac(key, ['AWS4-HMAC-SHA256', time, scope, sha256(request)].join('\n'));
  };
  return { time, credential: `${keys.accessKey}/${scope}`, sign };
}

/** The URL and headers of a signed request. A file's bytes are not hashed, so that they can stream from the disk. */
export function signed({ method, path, query = {}, body = '', service = 's3', keys = session.keys }) {
  const { time, credential, sign } = signer(keys, service);
  const bodyHash = body instanceof Blob ? 'UNSIGNED-PAYLOAD' : sha256(body);
  const headers = { 'x-amz-content-sha256': bodyHash, 'x-amz-date': time };
  if (keys.token) headers['x-amz-security-token'] = keys.token;
  const signature = sign(method, path, queryOf(query), { host: location.host, ...headers }, bodyHash);
  headers.authorization = `AWS4-HMAC-SHA256 Credential=${credential}, `
    + `SignedHeaders=host;${Object.keys(headers).join(';')}, Signature=${signature}`;
  return { url: urlOf(path, queryOf(query)), headers };
}

/** A link that reads one object, for so many seconds or until the keys end. */
export function presigned(bucket, key, seconds, overrides = {}, keys = session.keys) {
  const { time, credential, sign } = signer(keys, 's3');
  const path = `/${bucket}/${key}`;
  const query = queryOf({
    ...overrides, 'X-Amz-Algorithm': 'AWS4-HMAC-SHA256', 'X-Amz-Credential': credential, 'X-Amz-Date': time,
    'X-Amz-Expires': seconds, 'X-Amz-Security-Token': keys.token, 'X-Amz-SignedHeaders': 'host',
  });
  const signature = sign('GET', path, query, { host: location.host }, 'UNSIGNED-PAYLOAD');
  return urlOf(path, `${query}&X-Amz-Signature=${signature}`);
}

export const attachment = name => ({ 'response-content-disposition': `attachment; filename*=UTF-8''${escape(name)}` });
