// The parts that pages are made of. All text goes through the templates, which never treat it as markup.

import { html, useEffect, useLayoutEffect, useState } from './libraries.js';
import { count } from './format.js';

const ICONS = {
  overview: 'M3 12h4l3-7 4 14 3-7h4',
  bucket: 'M4 7c0-4 16-4 16 0s-16 4-16 0l2 11c.5 3.500 11.500 3.500 12 0l2-11',
  cache: 'M13 3 5 14h6l-1 7 9-11h-6z',
  nodes: 'M4 4h16v7H4zM4 13h16v7H4zM8 7.500h.01M8 16.500h.01',
  copies: 'M9 9h11v11H9zM15 5V4H4v11h1',
  user: 'M8 8a4 4 0 1 0 8 0 4 4 0 1 0-8 0M4 21c1-8 15-8 16 0',
  qos: 'M4 7h8m4 0h4M4 17h3m4 0h9M14 4v6M9 14v6',
  audit: 'M6 3h12v18H6zM9 8h6M9 12h6M9 16h3',
  folder: 'M3 5h7l2 3h9v11H3z',
  file: 'M6 3h8l4 4v14H6zM14 3v4h4',
  snapshot: 'M3 12h5m8 0h5M8 12a4 4 0 1 0 8 0 4 4 0 1 0-8 0',
  pin: 'M8 3h8m-6 0v6l-4 5h12l-4-5V3m-2 11v7',
  lineage: 'M6 3v18M6 15c0-5 12-2 12-8V4',
  upload: 'M12 16V4m-5 5 5-5 5 5M4 20h16',
  download: 'M12 4v12m-5-5 5 5 5-5M4 20h16',
  share: 'M9 15l6-6M11 6c5-6 13 2 7 7m-5 5c-5 6-13-2-7-7',
  plus: 'M12 5v14M5 12h14',
  check: 'm5 13 4 4L19 7',
  close: 'M6 6l12 12M18 6 6 18',
  lock: 'M5 11h14v10H5zM8 11V8c0-6 8-6 8 0v3',
  warning: 'M12 3 2 20h20zM12 10v4m0 3h.01',
  theme: 'M20 14A8 8 0 1 1 10 4c-2 7 3 12 10 10z',
  leave: 'M10 4H5v16h5m5-12 4 4-4 4m4-4H10',
};

export const Icon = ({ name }) =>
  html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${ICONS[name]} /></svg>`;

/** Someone's text, with what is invisible or would reorder the line spelled out. */
export function Name({ text }) {
  const spelled = sign => '\\u' + sign.codePointAt(0).toString(16).padStart(4, '0');
  return html`<bdi class="name" dir="ltr">${text.split(/([\p{Cc}\p{Cf}\p{Zl}\p{Zp}])/u).map((piece, place) =>
    (place % 2 ? html`<span class="escape">${spelled(piece)}</span>` : piece))}</bdi>`;
}

export const Button = ({ icon, kind = '', allowed = true, label, children, ...rest }) => html`
  <button type="button" class=${kind} disabled=${!allowed} aria-label=${label}
    title=${allowed ? label : 'You do not have the right to do this'} ...${rest}>
    ${icon && html`<${Icon} name=${icon} />`}${children}
  </button>`;

export const Badge = ({ tone = '', children }) => html`<span class="badge ${tone}">${children}</span>`;

export const Meter = ({ part, whole, label }) => html`<progress value=${part} max=${whole || 1} aria-label=${label} />`;

export const Stat = ({ label, value, children }) =>
  html`<div class="card stat"><span class="quiet">${label}</span><strong>${value}</strong>${children}</div>`;

export const Heading = ({ title, about, children }) => html`
  <header class="heading">
    <div><h1>${title}</h1>${about && html`<p class="quiet">${about}</p>`}</div>
    <div class="row">${children}</div>
  </header>`;

export const Card = ({ title, about, actions, children }) => html`
  <section class="card">
    ${title && html`<header><div><h2>${title}</h2>${about && html`<p class="quiet">${about}</p>`}</div>
      <div class="row">${actions}</div></header>`}
    ${children}
  </section>`;

export const State = ({ icon, title, tone = '', role, children }) => html`
  <div class="state ${tone}" role=${role}><${Icon} name=${icon} /><h3>${title}</h3><div>${children}</div></div>`;

export const Facts = ({ of }) => html`<dl>${of.filter(([, value]) => value).map(([name, value]) =>
  html`<dt>${name}</dt><dd>${value}</dd>`)}</dl>`;

/** A column whose title starts with ">" is aligned right. Long tables show their rows in steps. */
export function Table({ columns, rows, cells, empty, step = 200 }) {
  const [shown, setShown] = useState(step);
  if (!rows.length) return empty;
  const style = place => (columns[place].startsWith('>') ? 'right' : '');
  return html`
    <div class="scroll"><table>
      <thead><tr>${columns.map((title, place) =>
        html`<th scope="col" class=${style(place)}>${title.replace('>', '')}</th>`)}</tr></thead>
      <tbody>${rows.slice(0, shown).map(row =>
        html`<tr>${cells(row).map((cell, place) => html`<td class=${style(place)}>${cell}</td>`)}</tr>`)}</tbody>
    </table></div>
    ${rows.length > shown && html`<footer><span class="quiet">${count(shown)} of ${count(rows.length)}</span>
      <${Button} onClick=${() => setShown(shown + step)}>Show more<//></footer>`}`;
}

/** Tells every part of the page to load its data again. */
export const refresh = () => dispatchEvent(new Event('refresh'));

export function useEvent(name, handler) {
  useLayoutEffect(() => {
    addEventListener(name, handler);
    return () => removeEventListener(name, handler);
  });
}

export function useWidth(holder) {
  const [width, setWidth] = useState(300);
  useLayoutEffect(() => {
    const sizes = new ResizeObserver(([{ contentRect }]) => setWidth(Math.floor(contentRect.width)));
    sizes.observe(holder.current);
    return () => sizes.disconnect();
  }, []);
  return width;
}

/** Loads when the inputs change, on `refresh`, and if asked at intervals while the tab is in view. */
export function useLoad(load, inputs = [], everyMillis = 0) {
  const subject = JSON.stringify(inputs);
  const [state, setState] = useState({});
  const [round, setRound] = useState(0);
  useEvent('refresh', () => setRound(round + 1));
  useLayoutEffect(() => {
    const control = new AbortController();
    load(control.signal).then(data => ({ data }), error => ({ error }))
      .then(outcome => control.signal.aborted || setState({ subject, ...outcome }));
    return () => control.abort();
  }, [subject, round]);
  useEffect(() => {
    // Asking again would only fill the audit log with denials.
    if (!everyMillis || state.subject !== subject || state.error?.status === 403) return undefined;
    const timer = setInterval(() => {
      if (document.hidden) return;
      clearInterval(timer);
      setRound(last => last + 1);
    }, everyMillis);
    return () => clearInterval(timer);
  }, [state]);
  return state.subject === subject ? state : {};
}

/** The view of what `useLoad` gave, or else the loading, no-permission or error state. */
export function show({ data, error }, view) {
  if (error?.code === 'AccessDenied') {
    return html`<${State} icon="lock" title="You do not have access to this">
      <p><${Name} text=${error.message} /></p><p>An administrator can grant it in a policy.</p><//>`;
  }
  if (error) {
    return html`<${State} icon="warning" tone="bad" role="alert"
      title=${error.status === 404 ? 'Not found' : 'This could not be loaded'}>
      <p><${Name} text=${error.message} /></p><${Button} onClick=${refresh}>Try again<//><//>`;
  }
  return data === undefined ? html`<div class="loading" role="status" aria-label="Loading"><i /><i /><i /></div>`
    : view(data);
}

/** Calls back with a form's values by name, in place of submitting it. */
export const submitted = handler => event => {
  event.preventDefault();
  handler(Object.fromEntries(new FormData(event.currentTarget)));
};

/** An input with its label. With `options`, which maps values to their words, it is a choice. */
export function Field({ label, hint, options, initial, type = 'text', ...rest }) {
  const control = options
    ? html`<select ...${rest}>${Object.entries(options).map(([value, words]) =>
      html`<option value=${value} defaultSelected=${value === initial}>${words}</option>`)}</select>`
    : type === 'textarea' ? html`<textarea rows="14" defaultValue=${initial} spellcheck=${false} ...${rest} />`
      : html`<input type=${type} defaultValue=${initial} autocomplete="off" spellcheck=${false} ...${rest} />`;
  return html`<label class="field ${type}"><span>${label}</span>
    ${control}${hint && html`<small>${hint}</small>`}</label>`;
}

export function Copyable({ label, text }) {
  const [copied, setCopied] = useState(false);
  const copy = event => {
    event.currentTarget.parentNode.querySelector('input').select();
    // The Clipboard API is missing over plain HTTP.
    setCopied(document.execCommand('copy'));
  };
  return html`<div class="copyable"><${Field} label=${label} value=${text} readonly />
    <${Button} onClick=${copy} icon=${copied && 'check'}>${copied ? 'Copied' : 'Copy'}<//></div>`;
}
