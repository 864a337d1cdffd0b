// The audit trail: this gateway's files, or a day of every gateway's lines from the audit bucket.

import { html, useState } from '../libraries.js';
import { admin, ifAllowed, list, send } from '../api.js';
import { ask } from '../dialog.js';
import { exactTime, go, link } from '../format.js';
import { Badge, Button, Card, Facts, Field, Heading, Name, show, State, submitted, Table, useLoad } from '../ui.js';

const TYPES = { change: 'Changes', denial: 'Denials', access: 'Data access' };
const PAGE_LINES = 100;
const OBJECTS_A_PAGE = 50;

function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return { type: 'unreadable', details: { text } };
  }
}

/** As `read-audit` answers. An object's name begins with its time, so the last are the newest. */
async function readBucket(bucket, { type, day, containing, before }, signal) {
  let keys = [];
  for (let page = {}; page.next || !page.objects;) {
    page = await list(bucket, { prefix: `${type}/${day}/`, 'continuation-token': page.next }, signal);
    keys = keys.concat(page.objects.map(each => each.key).filter(key => !before || key < before));
  }
  let lines = [];
  let key;
  for (let read = 0; read < OBJECTS_A_PAGE && lines.length < PAGE_LINES && keys.length; read++) {
    key = keys.pop();
    const text = await (await send({ method: 'GET', path: `/${bucket}/${key}`, signal })).text();
    lines = lines.concat(text.split('\n').reverse().filter(line =>
      line && JSON.stringify(parse(line)).toLowerCase().includes(containing.toLowerCase())));
  }
  return { lines, older: keys.length ? key : undefined };
}

const explain = ({ details, refused = [], version: _, ...line }) => ask({
  title: 'Audit record',
  body: html`<${Facts} of=${[...Object.entries(line), ...Object.entries(details ?? {}),
    ...refused.map(each => ['refused', `${each.action} on ${each.resource}`])]
    .map(([name, value]) => [html`<${Name} text=${name} />`, html`<${Name} text=${String(value)} />`])} />`,
});

const withoutArn = (text = '') => text.replace(/^arn:aws:\w+::\d*:/, '');

const cells = line => [
  html`<span class="whole">${Date.parse(line.time) ? exactTime(line.time) : '–'}</span>`,
  html`<${Name} text=${withoutArn(line.caller)} /><small><${Name} text=${line.source ?? ''} /></small>`,
  html`<code class="whole"><${Name} text=${line.action ?? line.type} /></code>`,
  html`<${Name} text=${line.type === 'dropped' ? `${line.lines} lines are missing: ${line.cause}`
    : withoutArn(line.resource)} />`,
  line.outcome && html`<${Badge} tone=${line.outcome === 'OK' ? 'good' : 'bad'}>${line.outcome}<//>`,
  html`<${Button} kind="small" onClick=${() => explain(line)}>Details<//>`,
];

function Lines({ type, containing, day, settings }) {
  const [places, setPlaces] = useState([]);
  const before = places.at(-1);
  const page = useLoad(signal =>
    (day && settings.bucket ? readBucket(settings.bucket, { type, day, containing, before }, signal)
    : admin('read-audit', { type, containing, before }, { signal })), [before]);
  const why = page.data?.older ? 'None among the lines searched so far. Older ones may match.'
    : type === 'access' && !settings.dataAccess
      && html`To record reads and writes: <code>tarn audit set --data-access</code>`;
  return html`<${Card}>${show(page, ({ lines, older, node }) => html`
    <${Table} columns=${['Time', 'Who', 'Action', 'On', 'Outcome', '>']} rows=${lines.map(parse)} cells=${cells}
      empty=${html`<${State} icon="audit" title="No such lines">${why}<//>`} />
    <footer>
      <small>${!node ? `From every gateway, through the bucket ${settings.bucket}.` : node === 'local' ? 'Newest first.'
        : `From the gateway ${node} alone. ${settings.bucket ? 'Choose a day'
          : 'Set an audit bucket'} to see all.`}</small>
      <div class="row">
        <button disabled=${!places.length} onClick=${() => setPlaces(places.slice(0, -1))}>Newer</button>
        <button disabled=${!older} onClick=${() => setPlaces([...places, older])}>Older</button></div>
    </footer>`)}<//>`;
}

export function Audit({ query: { type = 'change', containing = '', day } }) {
  const settings = useLoad(async signal => await ifAllowed(admin('get-audit', {}, { signal })) ?? {});
  return html`
    <${Heading} title="Audit trail" about="Who changed what, and who was refused." />
    <nav class="tabs" aria-label="Kind of line">${Object.entries(TYPES).map(([each, words]) => html`
      <a href=${link('audit', { type: each, containing, day })} aria-current=${each === type ? 'page' : undefined}>
        ${words}</a>`)}</nav>
    <form class="card filters" key=${containing + day}
      onSubmit=${submitted(values => go('audit', { type, ...values }))}>
      <${Field} label="Containing" name="containing" initial=${containing}
        placeholder="A user, bucket, action or request ID" />
      ${settings.data?.bucket && html`<${Field} label="Every gateway's, on this day in UTC" type="date" name="day"
        initial=${day} />`}
      <button class="primary">Search</button>
    </form>
    ${show(settings, data =>
      html`<${Lines} key=${link('', { type, containing, day })} ...${{ type, containing, day }} settings=${data} />`)}`;
}
